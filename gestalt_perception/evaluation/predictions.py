"""Another segmenter's label images."""

from collections.abc import Iterable
from pathlib import Path

from gestalt_perception.io.images import read_array
from gestalt_perception.io.sources import source_name
from gestalt_perception.types import Array, Frame, InputError


def prediction_file(folder: Path, frame: Path) -> Path:
    """The label image for a frame folder: `<set>/<frame>.png` if there is one, and else `<frame>.png`."""
    name = f"{source_name(frame)}.png"
    nested = folder / frame.absolute().parent.name / name
    return nested if nested.exists() else folder / name


def check_predictions(folder: Path, frames: Iterable[Path]) -> None:
    """Refuse a folder that lacks a frame's image, or in which one image would serve two frames."""
    served: dict[Path, Path] = {}
    for frame in frames:
        file = prediction_file(folder, frame)
        if not file.is_file():
            raise InputError(f"{file} is missing: it must hold the labels that were found in {frame}")
        if not served.setdefault(file, frame).samefile(frame):
            raise InputError(f"{file} would serve both {served[file]} and {frame}: give each set a subfolder")


def read_prediction(file: Path, frame: Frame) -> Array:
    """The label image in a file, checked against its frame."""
    labels = read_array(file)
    if labels.shape != frame.depth.shape:
        raise InputError(f"{file} must be a one-channel label image of the frame's size")
    return labels
