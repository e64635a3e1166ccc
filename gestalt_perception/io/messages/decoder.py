"""From a camera's messages to frames, for bags and nodes alike."""

import re
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from gestalt_perception.io import encodings
from gestalt_perception.io.calibration import Calibration
from gestalt_perception.io.cameras import decode_calibration
from gestalt_perception.io.clouds import PointCloud
from gestalt_perception.io.messages import rvl
from gestalt_perception.io.messages.points import decode_cloud, is_cloud
from gestalt_perception.io.registration import register
from gestalt_perception.io.reprojection import Reprojector
from gestalt_perception.io.transforms import LookUp
from gestalt_perception.types import ASPECT_TOLERANCE, Array, Camera, Frame, InputError
from gestalt_perception.types.frame import as_metres, in_metres
from gestalt_perception.types.rgb import BitDepth

_OTHER_LENS = re.compile(r"depth|infra|(^|[/_])(ir|right)($|[/_])", re.IGNORECASE)


@dataclass
class Decoder:
    """Makes the frames of one stream.

    `rectified` and `depth_rectified` say that those images are free of lens distortion (`cameras.is_rectified`).
    `registered` says that colour and depth share a lens, whatever their frame ids. With a `base_frame`, frames get a
    pose in it.
    """

    rectified: bool = False
    depth_rectified: bool = False
    depth_unit: float | None = None
    registered: bool = False
    base_frame: str = ""
    check_axes: bool = True
    _bits: BitDepth = field(default_factory=BitDepth, init=False, repr=False)
    _clouds: Reprojector = field(default_factory=Reprojector, init=False, repr=False)

    def must_register(self, color: Any, depth: Any) -> bool:
        """Whether depth comes from another optical frame than colour."""
        return not (self.registered or color is None or is_cloud(depth) or encodings.same_frame_id(color, depth))

    def links(self, color: Any, depth: Any) -> list[tuple[str, str]]:
        """The target and the source of each transform that `decode` will look up."""
        optical = optical_frame_id(color, depth)
        links = [(optical, depth.header.frame_id)] if self.must_register(color, depth) else []
        return [*links, (self.base_frame, optical)] if self.base_frame else links

    def decode(
        self,
        color: Any,
        depth: Any,
        info: Any,
        depth_info: Any = None,
        look_up: LookUp | None = None,
        stamp_ns: int | None = None,
    ) -> Frame:
        """The frame in a colour image, a depth image and the colour's CameraInfo (or a `Calibration`).

        Without colour, `info` is the depth's. `depth` may be a PointCloud2, which needs neither. `depth_info` and
        `look_up` serve to register depth. `stamp_ns` replaces the messages' own.
        """
        stamp_ns = stamp_ns or encodings.stamp_ns(_leading(color, depth))
        pose = None
        if self.base_frame:
            pose = (look_up or _without_tf)(self.base_frame, optical_frame_id(color, depth), stamp_ns)
        if is_cloud(depth):
            self._clouds.calibration = info if isinstance(info, Calibration) else None
            self._clouds.check_axes = self.check_axes
            frame, _ = self._clouds.reproject(decode_cloud(depth), self.depth_unit or 1)
            return replace(frame, stamp=stamp_ns / 1e9, pose=pose)

        steps = in_metres(encodings.decode_depth(depth), self.depth_unit or getattr(depth, "depth_units", 0) or None)
        if color is None:
            rgb, calibration = np.zeros((*steps.shape[:2], 3), np.uint8), _calibration(info, self.depth_rectified)
        else:
            self._check_info(color, depth, info)
            rgb, calibration = encodings.decode_color(color, self._bits), _calibration(info, self.rectified)
        size = rgb.shape[1], rgb.shape[0]
        camera = calibration.for_image(*size)
        is_other_view = abs(steps.shape[1] * size[1] / (steps.shape[0] * size[0]) - 1) > ASPECT_TOLERANCE
        if self.must_register(color, depth) or (is_other_view and depth_info is not None):
            extrinsics = self._extrinsics(color, depth, depth_info, look_up or _without_tf, stamp_ns)
            lens = _calibration(depth_info, self.depth_rectified).for_image(steps.shape[1], steps.shape[0])
            steps = register(as_metres(steps), lens, extrinsics, camera, size)
        return Frame(rgb, steps, camera, stamp_ns / 1e9, pose, calibration.cropped)

    def _extrinsics(self, color: Any, depth: Any, depth_info: Any, look_up: LookUp, stamp_ns: int) -> Array:
        if not self.must_register(color, depth):
            return np.eye(4)
        if depth_info is None or not encodings.same_frame_id(depth_info, depth):
            raise encodings.not_registered(color, depth, "the depth's own camera info is missing")
        try:
            return look_up(color.header.frame_id, depth.header.frame_id, stamp_ns)
        except InputError as error:
            raise encodings.not_registered(color, depth, str(error)) from None

    def _check_info(self, color: Any, depth: Any, info: Any) -> None:
        """Drivers are careless with the frame id of camera info, so only that of another lens is refused."""
        if self.registered or isinstance(info, Calibration) or encodings.same_frame_id(color, info):
            return
        if _OTHER_LENS.search(info.header.frame_id) or info.header.frame_id == depth.header.frame_id:
            raise InputError(
                f"the camera info is of the frame {info.header.frame_id!r}, and the colour of "
                f"{color.header.frame_id!r}: give the colour's own intrinsics or, {encodings.SAY_REGISTERED}"
            )


def optical_frame_id(color: Any, depth: Any) -> str:
    """The id of the optical frame that the frame of these messages is in."""
    return _leading(color, depth).header.frame_id


def warm_up() -> None:
    """Call every kernel that decodes messages."""
    rvl.warm_up()
    camera, points = Camera(40, 40, 16, 16), np.tile([0.0, 0, 1], (100, 1))
    register(np.ones((32, 32), np.float32), camera, np.eye(4), camera, (32, 32))
    Reprojector(Calibration(camera), check_axes=False).reproject(
        PointCloud(points, np.zeros(points.shape, np.uint8), 1)
    )


def _leading(color: Any, depth: Any) -> Any:
    return depth if color is None or is_cloud(depth) else color


def _calibration(info: Any, rectified: bool) -> Calibration:
    return info if isinstance(info, Calibration) else decode_calibration(info, rectified=rectified)


def _without_tf(target: str, source: str, _: int) -> Array:
    raise InputError(f"there is no TF to give the transform from {source!r} to {target!r}")
