"""Frames from whatever the user names: frame folders, folders of them, image pairs, point clouds and bags."""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from gestalt_perception.io.bags import Bag, FrameMessages
from gestalt_perception.io.bags.recording import is_bag
from gestalt_perception.io.calibration import Calibration
from gestalt_perception.io.clouds import CLOUD_SUFFIXES, read_cloud
from gestalt_perception.io.frames import is_frame, list_frames, natural_order, read_frame, read_pose
from gestalt_perception.io.images import IMAGE_SUFFIXES
from gestalt_perception.io.reprojection import Reprojector
from gestalt_perception.types import Array, Frame, InputError
from gestalt_perception.types.rgb import BitDepth


@dataclass(frozen=True)
class ReadOptions:
    """What the inputs do not say themselves."""

    depth: Path | None = None  # the file that goes with a colour image
    camera: Calibration | None = None
    depth_unit: float | None = None
    color_topic: str | None = None
    depth_topic: str | None = None
    info_topic: str | None = None
    max_skew: float | None = None
    registered: bool = False  # colour and depth share a lens, whatever their frame ids
    base_frame: str = ""  # frames get their pose in it
    check_axes: bool = True


@dataclass(frozen=True)
class Input:
    """One frame, and what its source knows of it."""

    name: str
    frame: Frame
    frame_id: str = "camera_optical_frame"
    stamp_ns: int | None = None
    point_pixels: Array | None = None  # of a point cloud: each point's index among the pixels, or -1


def find_sources(path: Path) -> list[Path]:
    """The frame folders, files or bags that `path` stands for, in order. Never empty."""
    path.stat()
    if not path.is_dir() or is_frame(path) or is_bag(path):
        return [path]
    found = [item for item in path.iterdir() if is_frame(item) or is_bag(item) or _is_cloud(item)]
    frames = list(filter(is_frame, found))  # clouds and bags beside frame folders are earlier results, as a rule
    return sorted(frames or found, key=natural_order) or list_frames(path)


def source_name(path: Path) -> str:
    """The name of a source's frame. Those of a bag have a number after it."""
    return Path(os.path.abspath(path)).name if path.is_dir() else path.stem  # noqa: PTH100 (links keep their name)


def open_bag(path: Path, options: ReadOptions) -> Bag:
    """The bag at `path`, read as the options say."""
    topics = (options.color_topic, options.depth_topic, options.info_topic)
    names = "camera", "depth_unit", "max_skew", "registered", "base_frame", "check_axes"
    return Bag(path, *topics, **{name: getattr(options, name) for name in names})


def bag_inputs(bag: Bag) -> Iterator[Callable[[], Input]]:
    """For each frame of a bag, a call that decodes it, so that one bad frame need not end the rest."""
    stem, digits = source_name(bag.path), max(6, len(str(bag.count)))

    def load(index: int, shot: FrameMessages) -> Input:
        try:
            frame = bag.decode(shot)
        except InputError as error:
            raise InputError(f"{bag.path}: {error}") from None
        return Input(f"{stem}_{index:0{digits}}", frame, shot.frame_id, shot.time_ns)

    return (partial(load, index, shot) for index, shot in enumerate(bag.messages()))


def read_input(path: Path, options: ReadOptions, bits: BitDepth | None = None) -> Input:
    """The frame of a source that is not a bag. The frames of a sequence share their `bits`."""
    pixels = None
    if _is_cloud(path):
        cloud = read_cloud(path)
        try:
            frame, pixels = Reprojector(options.camera, options.check_axes).reproject(cloud, options.depth_unit or 1)
        except InputError as error:
            raise InputError(f"{path}: {error}") from None
    elif path.is_dir() or options.depth or path.suffix.lower() in (*IMAGE_SUFFIXES, ".npy"):
        frame = read_frame(path, options.depth, options.camera, depth_unit=options.depth_unit, bits=bits)
    else:
        raise InputError(f"{path} is not a frame folder, a point cloud (.pcd, .ply) or a bag (.mcap, .db3, .bag)")
    if options.base_frame:
        frame = replace(frame, pose=read_pose(path if path.is_dir() else path.parent, options.base_frame))
    return Input(source_name(path), frame, point_pixels=pixels)


def _is_cloud(path: Path) -> bool:
    return path.suffix.lower() in CLOUD_SUFFIXES and path.is_file()
