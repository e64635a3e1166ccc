"""Point cloud files, through Open3D."""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from gestalt_perception.geometry.projection import pixel_rays
from gestalt_perception.types import MAX_PIXELS, Array, InputError, Result

CLOUD_SUFFIXES = (".pcd", ".ply")
_HEADER_BYTES = 1 << 14
GREY = 128


class PointCloud(NamedTuple):
    """The points of a file, in its order."""

    points: Array  # (n, 3); NaN where there is none
    colors: Array  # (n, 3) uint8
    rows: int  # of the image that the points fill row by row, or 1 if they are not organised


def read_cloud(path: str | Path) -> PointCloud:
    """Read a PCD or PLY file. One without colours is grey, and one with OpenGL's axes gets optical ones."""
    path = Path(path)
    rows = _check_header(path)
    open3d = load_open3d()
    with complaints_as(f"{path} is damaged or is not a point cloud"):
        cloud = open3d.io.read_point_cloud(str(path), path.suffix.lower()[1:])
    points = np.array(cloud.points)
    if np.count_nonzero(points[:, 2] < 0) > np.count_nonzero(points[:, 2] > 0):  # as the RealSense Viewer exports
        points *= (1, -1, -1)
    colors = np.rint(np.asarray(cloud.colors) * 255) if cloud.has_colors() else np.full(points.shape, GREY)
    return PointCloud(points, colors.astype(np.uint8), rows if rows and len(points) % rows == 0 else 1)


def write_object_clouds(stem: Path, result: Result) -> None:
    """Save each object's coloured points as `<stem>.object<label>.ply`, in place of any from an earlier run."""
    earlier = re.compile(re.escape(stem.name) + r"\.object\d+\.ply")
    for path in filter(lambda path: earlier.fullmatch(path.name), list(stem.parent.iterdir())):
        path.unlink()
    for found in result.objects:
        name = f"{stem}.object{found.label}.ply"
        cloud = colored_points(result, result.cloud.frame.color, result.labels == found.label)
        if (pose := result.cloud.frame.pose) is not None:
            cloud.transform(pose)
        with complaints_as(f"cannot write {name}"):
            load_open3d().io.write_point_cloud(name, cloud)


def load_open3d() -> Any:
    """The module, which is optional."""
    try:
        import open3d
    except (ImportError, OSError) as error:
        raise InputError(
            f"point clouds need Open3D, which did not load ({error}): install this package's extra [open3d], and "
            "the system's libGL, libEGL and libusb"
        ) from None
    return open3d


@contextmanager
def complaints_as(message: str) -> Iterator[None]:
    """Open3D only prints a warning when it fails, and returns what it has, uninitialised memory included."""
    with redirect_stdout(io.StringIO()) as printed:
        try:
            yield
        except (RuntimeError, UnicodeError) as error:
            raise InputError(message) from error
    if "failed" in printed.getvalue().lower():
        raise InputError(message)


def _check_header(path: Path) -> int:
    """Refuse a cloud that is too large or cut short, and return its number of rows."""
    with path.open("rb") as file:
        header = file.read(_HEADER_BYTES)
        sizes = dict(re.findall(rb"^(WIDTH|HEIGHT|POINTS|element vertex)[ \t]+(\d{1,18})", header, re.MULTILINE))
        rows = int(sizes.get(b"HEIGHT", 1))
        count = max([int(sizes.get(b"WIDTH", 0)) * rows, *map(int, sizes.values())])
        if count > MAX_PIXELS:
            raise InputError(f"{path} has {count} points, past the limit of {MAX_PIXELS}: thin it out")
        if text := re.search(rb"^DATA ascii\s", header, re.MULTILINE):  # Open3D does not count these lines
            file.seek(text.end())
            if sum(not line.isspace() for line in file) < count:
                raise InputError(f"{path} is truncated: it holds fewer than its {count} points")
    return rows


def colored_points(result: Result, colors: Array, mask: Array) -> Any:
    """Open3D's cloud of the frame's pixels under a mask."""
    open3d, frame = load_open3d(), result.cloud.frame
    mask = mask & (frame.depth > 0)
    x, y = pixel_rays(frame.camera, mask.shape[1], mask.shape[0])[:, mask]
    points = np.column_stack([x, y, np.ones(len(x))]) * frame.depth[mask][:, None]
    cloud = open3d.geometry.PointCloud(open3d.utility.Vector3dVector(points))
    cloud.colors = open3d.utility.Vector3dVector(colors[mask] / 255)
    return cloud
