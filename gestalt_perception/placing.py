"""A result in the robot's base frame. All stages work in the optical frame, and this is the one step out of it."""

from dataclasses import dataclass, field, replace
from typing import TypeVar

import numpy as np

from gestalt_perception.geometry.rotation import quaternion_of
from gestalt_perception.types import Array, Box, Grasp, Refusal, Result, SceneObject, Support

Posed = TypeVar("Posed", Box, Grasp)


@dataclass(frozen=True, eq=False)
class _MovedSupport(Support):
    source: Support = field(repr=False)


def optical_support(support: Support) -> Support:
    """A support in the optical frame, whether or not it comes from a result in the base frame."""
    return support.source if isinstance(support, _MovedSupport) else support


def in_base_frame(result: Result, name: str) -> Result:
    """A result of the optical frame in the base frame of this name. Without a pose it stays as it is."""
    if result.cloud.frame.pose is None:
        return result
    motion = Motion(result.cloud.frame.pose)
    objects = tuple(map(motion.object, result.objects))
    fixated = result.fixations.points
    return replace(
        result,
        objects=objects,
        target=objects[0] if result.target else None,
        support=motion.support(result.support),
        fixations=replace(result.fixations, points=motion.points(fixated) * (fixated[:, 2:] > 0)),
        frame_id=name or "base",
        source=result,
    )


class Motion:
    """A 4×4 rigid motion, applied to the parts of a result."""

    def __init__(self, pose: Array) -> None:
        self._turn, self._shift = pose[:3, :3].T.astype(np.float32), pose[:3, 3].astype(np.float32)
        x, y, z, w = quaternion_of(pose[:3, :3])
        self._product = np.array([[w, -z, y, x], [z, w, -x, y], [-y, x, w, z], [-x, -y, -z, w]])  # of quaternions

    def points(self, points: Array) -> Array:
        return points @ self._turn + self._shift

    def object(self, found: SceneObject) -> SceneObject:
        return replace(
            found,
            centroid=self.points(found.centroid),
            points=self.points(found.points),
            box=self._posed(found.box, "center"),
            grasps=tuple(map(self.grasp, found.grasps)),
            refusal=found.refusal and self._refusal(found.refusal),
        )

    def grasp(self, grasp: Grasp) -> Grasp:
        return self._posed(grasp, "position")

    def support(self, support: Support) -> Support:
        normals = support.planes[:, :3] @ self._turn
        planes = np.column_stack([normals, support.planes[:, 3] - normals @ self._shift])
        outlines = tuple(map(self.points, support.outlines))
        moved = replace(support, planes=planes, outlines=outlines, walls=self.points(support.walls))
        return _MovedSupport(**vars(moved), source=support)

    def _refusal(self, refusal: Refusal) -> Refusal:
        obstacle = None if refusal.obstacle is None else self.points(refusal.obstacle)
        return replace(refusal, attempt=self.grasp(refusal.attempt), obstacle=obstacle)

    def _posed(self, thing: Posed, origin: str) -> Posed:
        moved = {origin: self.points(getattr(thing, origin)), "orientation": self._product @ thing.orientation}
        return replace(thing, **moved)
