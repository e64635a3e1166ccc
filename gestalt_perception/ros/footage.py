"""What the player plays: bags, frame folders and the simulator, as the fields of camera messages."""

from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gestalt_perception.io.bags import Bag
from gestalt_perception.io.bags.recording import is_bag
from gestalt_perception.io.frames import list_frames, read_frame
from gestalt_perception.io.messages import fields
from gestalt_perception.io.messages.fields import Message
from gestalt_perception.ros.drivers import DEFAULT
from gestalt_perception.types import Frame

RATE = 30.0  # Hz, for footage without stamps
_KEPT = 32  # frames of a folder that stay decoded, for loops
_NOISE_SAMPLES = 4


class Still(NamedTuple):
    """One frame's messages, and its recorded stamp if it has one."""

    color: Message
    depth: Message
    info: Message
    stamp_ns: int | None = None


Footage = Callable[[], Iterable[Still]]  # each call starts from the beginning


def still(frame: Frame, frame_id: str = "", stamp_ns: int | None = None) -> Still:
    """A frame as rgb8 with 16UC1 depth or, where whole millimetres would lose something, 32FC1."""
    header = fields.header(0, frame_id or DEFAULT.frame)
    millimetres = np.rint(frame.depth * 1000).clip(0, 2**16 - 1).astype(np.uint16)
    is_exact = np.array_equal(millimetres * np.float32(0.001), frame.depth)
    return Still(
        fields.image(frame.color, "rgb8", header),
        fields.image(millimetres, "16UC1", header) if is_exact else fields.depth_image(frame.depth, header),
        fields.camera_info(frame.camera, frame.depth.shape[1], frame.depth.shape[0], header),
        stamp_ns,
    )


def recorded(path: Path, topics: tuple[str | None, ...] = ()) -> Footage:
    """A bag, whose colour, depth and info `topics` may be named, or frame folders."""

    def from_bag() -> Iterator[Still]:
        with Bag(path, *topics) as bag:
            for shot in bag.messages():
                yield still(bag.decode(shot), shot.color.header.frame_id, shot.time_ns)

    if is_bag(path):
        next(from_bag())  # a bag that cannot be played is reported before the wait for subscribers
        return from_bag
    folders = list_frames(path)
    read = lru_cache(_KEPT if len(folders) <= _KEPT else 0)(lambda folder: still(read_frame(folder)))
    read(folders[0])
    return lambda: map(read, folders)


def simulated(size: tuple[int, int]) -> Footage:
    """The demo's table, with changing sensor noise."""
    from gestalt_perception.simulation import demo_world, render

    world = demo_world()
    stills = [still(render(world, size, seed=seed).frame) for seed in range(_NOISE_SAMPLES)]
    return lambda: stills
