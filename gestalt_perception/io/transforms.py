"""TF without ROS: a tree of frames, looked up as tf2 does."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from gestalt_perception.geometry.rotation import rotation_matrix
from gestalt_perception.io.encodings import stamp_ns
from gestalt_perception.types import Array, InputError
from gestalt_perception.types.frame import OPTICAL_IN_BODY

LookUp = Callable[[str, str, int], Array]  # target, source, stamp (ns): the 4×4 that takes source points to the target

_HISTORY_NS = 10 * 10**9
_JUMP_NS = 10**9  # a link whose stamp goes back by more than this has a new clock
_UNIT_TOLERANCE = 0.01
_SAME_AXES, _SAME_CAMERA = 0.1, 0.2  # in each entry of the rotation, and in metres


class Link(NamedTuple):
    """The pose of a child frame in its parent."""

    parent: str
    child: str
    stamp_ns: int
    translation: tuple[float, ...]
    rotation: tuple[float, ...]  # x y z w


def link_of(transform: Any, parent: str, child: str, stamp: int = 0) -> Link:
    """The link in a geometry_msgs/Transform."""
    t, q = transform.translation, transform.rotation
    return Link(parent.lstrip("/"), child.lstrip("/"), stamp, (t.x, t.y, t.z), (q.x, q.y, q.z, q.w))


def links_of(message: Any) -> list[Link]:
    """The links in a tf2_msgs/TFMessage."""
    return [link_of(t.transform, t.header.frame_id, t.child_frame_id, stamp_ns(t)) for t in message.transforms]


def matrix_of(translation: Sequence[float] | Array, rotation: Sequence[float] | Array) -> Array:
    """The 4×4 pose with this translation and this quaternion x y z w."""
    pose = np.eye(4)
    pose[:3, :3], pose[:3, 3] = rotation_matrix(np.divide(rotation, np.linalg.norm(rotation))), translation
    return pose


class Transforms:
    """Each link is interpolated between its stamps and never extrapolated. Static links hold at any time."""

    def __init__(self) -> None:
        self._static: dict[str, Link] = {}  # by child
        self._history: dict[str, list[Link]] = {}  # by child, oldest first

    @property
    def frames(self) -> set[str]:
        """The names of all frames."""
        links = (*self._static.values(), *(history[-1] for history in self._history.values()))
        return {name for link in links for name in link[:2]}

    def add(self, link: Link, static: bool = False) -> None:
        """Take a link. One that is no pose is ignored."""
        size = sum(part * part for part in link.rotation)
        if not abs(size - 1) < _UNIT_TOLERANCE or not np.isfinite(sum(link.translation)) or link.parent == link.child:
            return
        if static:
            self._static[link.child] = link
            return
        history = self._history.setdefault(link.child, [])
        if history and link.stamp_ns < history[-1].stamp_ns - _JUMP_NS:
            history.clear()
        history.insert(_place(history, link.stamp_ns + 1), link)
        del history[: _place(history, history[-1].stamp_ns - _HISTORY_NS)]

    def look_up(self, target: str, source: str, stamp: int) -> Array:
        """The 4×4 that takes points from `source` to `target` at this stamp (ns); at 0, with each link's latest."""
        chains = [self._ancestors(name.lstrip("/"), stamp) for name in (target, source)]
        try:
            if (common := next((name for name in chains[1] if name in chains[0]), None)) is None:
                unknown = [name for name in (target, source) if name.lstrip("/") not in self.frames]
                raise InputError(f"TF does not know {unknown[0]!r}" if unknown else "TF does not link them")
            poses = [np.eye(4), np.eye(4)]
            for side, chain in enumerate(chains):
                for child in chain[: chain.index(common)]:
                    poses[side] = self._pose(child, stamp) @ poses[side]
        except InputError as error:
            raise InputError(f"there is no transform from {source!r} to {target!r}: {error}") from None
        return np.linalg.solve(*poses)

    def _ancestors(self, name: str, stamp: int) -> list[str]:
        chain: list[str] = []
        while name not in chain:
            chain.append(name)
            if history := self._history.get(name):
                name = history[max(_place(history, stamp + 1) - 1, 0) if stamp else -1].parent
            elif name in self._static:
                name = self._static[name].parent
        return chain

    def _pose(self, child: str, stamp: int) -> Array:
        if not (history := self._history.get(child)):
            return matrix_of(*self._static[child][3:])
        stamp = stamp or history[-1].stamp_ns
        if not history[0].stamp_ns <= stamp <= history[-1].stamp_ns:
            when = "ends before" if stamp > history[-1].stamp_ns else "starts after"
            raise InputError(f"the pose of {child!r} in {history[-1].parent!r} {when} the image's stamp")
        place = _place(history, stamp + 1)
        before = history[place - 1]
        if before.stamp_ns == stamp or (after := history[place]).parent != before.parent:
            return matrix_of(*before[3:])
        share = (stamp - before.stamp_ns) / (after.stamp_ns - before.stamp_ns)
        translation = np.multiply(before.translation, 1 - share) + np.multiply(after.translation, share)
        return matrix_of(translation, _slerp(np.array(before.rotation), np.array(after.rotation), share))


def check_optical(frame_id: str, frames: Iterable[str], look_up: LookUp) -> None:
    """Refuse the id of a camera's body (x forward), which TF gives away by an optical frame at the same place."""
    for other in sorted(name for name in frames if "optical" in name and "optical" not in frame_id):
        pose = np.eye(4)
        with suppress(InputError):
            pose = look_up(frame_id, other, 0)
        if np.abs(pose[:3, :3] - OPTICAL_IN_BODY).max() < _SAME_AXES and np.linalg.norm(pose[:3, 3]) < _SAME_CAMERA:
            raise InputError(
                f"the images carry the id of the camera's body, {frame_id!r}, so poses would be off by right angles: "
                f"give them that of the optical frame, {other!r} (if it is right as it is, set checks.axes to false)"
            )


def _place(history: list[Link], stamp: int) -> int:
    return bisect_left(history, stamp, key=lambda link: link.stamp_ns)


def _slerp(start: Array, end: Array, share: float) -> Array:
    """The turn that is `share` of the shorter way from one quaternion to another, at any length."""
    cosine = start @ end / np.linalg.norm(start) / np.linalg.norm(end)
    half_turns = np.arccos(min(abs(cosine), 1)) / np.pi
    first, second = (part * np.sinc(part * half_turns) for part in (1 - share, share))
    return first * start + np.copysign(second, cosine) * end
