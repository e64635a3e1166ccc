"""Frame folders: a colour image, a depth image, intrinsics and, where labelled, `labels.png`."""

import json
import re
from dataclasses import asdict
from decimal import Decimal
from pathlib import Path

import numpy as np

from gestalt_perception.io.calibration import Calibration
from gestalt_perception.io.cameras import read_calibration
from gestalt_perception.io.images import IMAGE_SUFFIXES, read_array, write_image
from gestalt_perception.types import Array, Camera, Frame, InputError
from gestalt_perception.types.frame import as_pose, in_metres
from gestalt_perception.types.rgb import BitDepth, as_rgb

_SUFFIXES = {
    "color": IMAGE_SUFFIXES,
    "depth": (".png", ".npy", ".tif", ".tiff", ".pgm"),
    "camera": (".json", ".yaml", ".yml", ".txt"),
    "labels": (".png",),
    "pose": (".txt",),
}
_MILLIMETRES = (0.001, 1000, 1)  # as each convention for `depth_scale` says it

CameraSource = Camera | Calibration | str | Path


def read_frame(
    path: str | Path,
    depth: str | Path | None = None,
    camera: CameraSource | None = None,
    *,
    depth_unit: float | None = None,
    bits: BitDepth | None = None,
) -> Frame:
    """Read a frame folder, the colour image at `path` with the file `depth`, or a depth image alone.

    `camera` (a Camera, an intrinsics file or "fx,fy,cx,cy") replaces the `camera.json` beside the colour image.
    `depth_unit` is the metres in one depth step, where that is not 0.001 for integers or 1 for floats.
    The frames of a sequence share their `bits`, so that 16-bit colour keeps its brightness.
    """
    path = Path(path)
    path.stat()
    folder = path if path.is_dir() else path.parent
    color_paths = _members(folder, "color") if path.is_dir() else [path] if depth else []
    steps = read_array(depth or (_member(folder, "depth") if path.is_dir() else path))
    if not (depth or path.is_dir()) and (steps.ndim > 2 or steps.itemsize == 1):
        raise InputError(f"{path} is one colour image: give its frame folder, or name the depth file with --depth")
    calibration = as_calibration(camera or _member(folder, "camera"))
    color = read_array(color_paths[0], palette=True) if color_paths else np.zeros(steps.shape[:2], np.uint8)
    if depth_unit is None and steps.dtype.kind != "f":
        depth_unit = _stated_unit(calibration, path)
    try:
        lens = calibration.for_image(*color.shape[1::-1])
        return Frame(as_rgb(color, bits), in_metres(steps, depth_unit), lens, cropped=calibration.cropped)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _stated_unit(calibration: Calibration, path: Path) -> float | None:
    if not np.isclose(calibration.depth_scale, _MILLIMETRES).any():
        raise InputError(
            f"{path}: the intrinsics state a depth_scale of {calibration.depth_scale:g}, which programs mean in "
            "different ways: give the metres in one depth step with --depth-unit"
        )
    return calibration.depth_unit


def as_calibration(camera: CameraSource) -> Calibration:
    """The calibration from any of the ways to give one."""
    if isinstance(camera, Camera):
        return Calibration(camera)
    return camera if isinstance(camera, Calibration) else read_calibration(camera)


def list_frames(path: str | Path, *, labelled: bool = False) -> list[Path]:
    """The frame folder `path`, or the frame folders in it, with 9 before 10. Never empty."""
    path = Path(path)
    folders = [path] if is_frame(path) else sorted(filter(is_frame, path.iterdir()), key=natural_order)
    if labelled:
        folders = [folder for folder in folders if (folder / "labels.png").exists()]
    if not folders:
        files = "color.png, depth.png, camera.json" + (", labels.png" if labelled else "")
        raise InputError(f"{path} is not a frame folder ({files}) and holds none")
    return folders


def read_labels(folder: str | Path) -> Array:
    """The true labels of a frame folder, as uint16 with 0 for background."""
    path = Path(folder) / "labels.png"
    labels = read_array(path)
    if labels.ndim != 2:
        raise InputError(f"{path} must have one channel, with 0 for background and a number for each object")
    return labels.astype(np.uint16)


def read_pose(folder: Path, base_frame: str) -> Array:
    """The pose of the optical frame in a base frame, from the 4×4 matrix in the folder's `pose.txt`."""
    path = folder / "pose.txt"
    if not path.exists():
        raise InputError(f"{path} is missing: it must hold the 4x4 pose of the optical frame in {base_frame!r}")
    try:
        return as_pose(np.loadtxt(path, encoding="utf-8-sig"))
    except ValueError as error:
        raise InputError(f"{path}: {error}") from None


def write_frame(folder: str | Path, frame: Frame, labels: Array | None = None) -> None:
    """Save a frame folder. Depth is rounded to millimetres, and what lies beyond 65 m is left out."""
    folder = Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    millimetres = np.rint(frame.depth * 1000)
    write_image(folder / "color.png", frame.color)
    write_image(folder / "depth.png", np.where(millimetres < 2**16, millimetres, 0).astype(np.uint16))
    height, width = frame.depth.shape
    camera = {**asdict(frame.camera), "width": width, "height": height} | ({"cropped": True} if frame.cropped else {})
    (folder / "camera.json").write_text(json.dumps(camera))
    if frame.pose is not None:
        np.savetxt(folder / "pose.txt", frame.pose)
    if labels is not None:
        write_image(folder / "labels.png", labels.astype(np.uint16))


def frame_files(folder: Path) -> list[Path]:
    """The files in a folder that belong to a frame."""
    return [file for stem in _SUFFIXES for file in _members(folder, stem)]


def _members(folder: Path, stem: str) -> list[Path]:
    """The files that can serve as `stem`, the preferred format first."""
    files = {file.name.lower(): file for file in folder.iterdir()}
    return [files[stem + suffix] for suffix in _SUFFIXES[stem] if stem + suffix in files]


def _member(folder: Path, stem: str) -> Path:
    if found := _members(folder, stem):
        return found[0]
    remedy = ": add it, or give the intrinsics with --camera" if stem == "camera" else ""
    raise InputError(f"{folder / (stem + _SUFFIXES[stem][0])} is missing{remedy}")


def is_frame(folder: Path) -> bool:
    """Whether this is a frame folder. One image is enough, so that a lack of depth gets reported."""
    return folder.is_dir() and bool(_members(folder, "color") or _members(folder, "depth"))


def natural_order(path: Path) -> tuple[list[str | Decimal], str]:
    """A sort key that reads the numbers in a name as numbers."""
    parts = re.split(r"(\d+\.\d+|\d+)", path.name)
    return [Decimal(part) if i % 2 else part for i, part in enumerate(parts)], path.name
