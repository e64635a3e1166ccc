"""Frames with their true labels, from folders or from the simulator."""

import os
from collections import Counter
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from gestalt_perception.io.bags.recording import is_bag
from gestalt_perception.io.frames import list_frames, read_frame, read_labels
from gestalt_perception.types import Array, Frame, InputError

FIRST_UNSEEN_SEED = 900_000_000  # training stays below this
SIMULATOR = "simulator"  # the name of the set of simulated scenes


class Labelled(NamedTuple):
    """A frame and its objects, 0 for background."""

    name: str
    frame: Frame
    labels: Array


def labelled_frames(paths: Iterable[Path], simulated: int = 0) -> list[Callable[[], Labelled]]:
    """A call that loads each labelled frame under `paths`, and each of some scenes that training has not seen."""
    folders = [folder for path in paths for folder in list_frames(path, labelled=True)]
    return [*(partial(read_labelled, f) for f in folders), *(partial(unseen_scene, n) for n in range(simulated))]


def name_sets(sources: Iterable[Path]) -> dict[Path, str]:
    """The input set of each frame folder, cloud or bag: the folder that holds it, or the bag itself.

    A set goes by its own name, or by its whole path if another has that name.
    """
    sets = {source: Path(os.path.abspath(source if is_bag(source) else source / "..")) for source in sources}  # noqa: PTH100
    names = Counter(path.name for path in set(sets.values()))
    return {source: path.name if names[path.name] == 1 else str(path) for source, path in sets.items()}


def read_labelled(folder: Path) -> Labelled:
    """One frame folder with `labels.png`."""
    frame = read_frame(folder)
    return Labelled(folder.absolute().name, frame, labels_of(frame, folder))


def has_labels(source: Path) -> bool:
    """Whether this is a frame folder with true labels."""
    return (source / "labels.png").is_file()


def labels_of(frame: Frame, folder: Path) -> Array:
    """The true labels in the folder that this frame came from."""
    labels = read_labels(folder)
    if labels.shape != frame.depth.shape:
        raise InputError(f"{folder / 'labels.png'} is not of the colour image's size")
    return labels


def unseen_scene(number: int) -> Labelled:
    """A simulated VGA scene that no weights were fitted on."""
    from gestalt_perception.simulation import simulate

    shot = simulate(FIRST_UNSEEN_SEED + number)
    return Labelled(f"simulated_{number}", shot.frame, shot.labels)
