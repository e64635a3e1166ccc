"""The transforms in a bag."""

from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path

from gestalt_perception.io.bags import realsense
from gestalt_perception.io.bags.recording import TF_TYPES, Recording
from gestalt_perception.io.transforms import Link, Transforms, links_of
from gestalt_perception.types import InputError


def tf_topics(recording: Recording) -> list[str]:
    """/tf and /tf_static or, if the bag has neither, those of any namespace."""
    topics = [topic for topic, kind in recording.types.items() if kind in TF_TYPES]
    return [topic for topic in topics if topic.strip("/") in ("tf", "tf_static")] or topics


def is_static(topic: str) -> bool:
    """Whether the transforms on this topic hold at any time."""
    return topic.endswith("static")


def static_links(recording: Recording) -> list[Link]:
    """The first static link of each frame, wherever in the bag it was recorded."""
    links = {link.child: link for link in realsense.extrinsics(recording.types, recording.first)}
    if topics := list(filter(is_static, tf_topics(recording))):
        with suppress(InputError):  # whoever reads the frames meets the same damage
            for _, _, message in recording.read(topics):
                links = {link.child: link for link in links_of(message)} | links
    return list(links.values())


def tree_of(links: list[Link]) -> Transforms:
    """A tree that starts with these static links."""
    transforms = Transforms()
    for link in links:
        transforms.add(link, static=True)
    return transforms


def read_transforms(path: str | Path) -> Iterator[tuple[int, bool, list[Link]]]:
    """For each TF message of a bag in turn: its time of recording (ns), whether it is static, and its links."""
    with closing(Recording(Path(path))) as recording:
        if topics := tf_topics(recording):
            yield from ((time, is_static(topic), links_of(message)) for topic, time, message in recording.read(topics))
