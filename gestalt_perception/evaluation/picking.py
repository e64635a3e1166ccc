"""Boxes and common fate against the simulator's true geometry. Run it with `python -m`.

Grasps are measured under physics, by `gestalt physics`.
"""

import math
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from itertools import permutations

import cv2
import numpy as np

from gestalt_perception.geometry.cloud import make_cloud
from gestalt_perception.geometry.heights import lay_support
from gestalt_perception.geometry.rotation import rotation_matrix
from gestalt_perception.manipulation import choose_target
from gestalt_perception.params import Params
from gestalt_perception.pipeline import Pipeline
from gestalt_perception.simulation import Body, Shot, World, look_at, plain_box, render, simulate, table_world
from gestalt_perception.simulation.world import heading
from gestalt_perception.tracker import Tracker
from gestalt_perception.types import Array, Box, SceneObject, Segments

Finder = Callable[[Shot, Params], tuple[Array, tuple[SceneObject, ...]]]

_LEAST_PIXELS = 150  # at VGA
_MOSTLY = 0.75
_MATCH = 0.5  # intersection over union from which a found object counts as a true one


@dataclass
class Figures:
    """One entry per box (metres, degrees)."""

    center: list[float] = field(default_factory=list)
    center_if_pickable: list[float] = field(default_factory=list)
    sides: list[Array] = field(default_factory=list)
    yaw_deg: list[float] = field(default_factory=list)

    def __str__(self) -> str:
        sides = " / ".join(f"{side:.1f}" for side in 1000 * np.median(self.sides, axis=0))
        return (
            f"{len(self.center)} boxes: centre {1000 * np.median(self.center):.1f} mm "
            f"({1000 * np.median(self.center_if_pickable):.1f} if pickable), sides {sides} mm, "
            f"yaw {np.median(self.yaw_deg):.1f}°"
        )


def from_true_labels(shot: Shot, params: Params) -> tuple[Array, tuple[SceneObject, ...]]:
    """The objects that a perfect segmenter would lead to; the largest in the image has the best goodness."""
    cloud = make_cloud(shot.frame, params.workspace)
    labels: Array = (
        cv2.resize(shot.labels, cloud.allowed.shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT) * cloud.allowed
    )
    sizes = np.bincount(labels.ravel())
    order = [label for label in np.argsort(-sizes) if label and sizes[label] >= _LEAST_PIXELS / 4]
    table = np.zeros(len(sizes), np.uint16)
    table[order] = range(1, len(order) + 1)
    segments = Segments(table[labels], np.linspace(1, 0.8, len(order)), {}, 0, np.zeros(len(order), bool))
    return choose_target(cloud, lay_support(cloud, shot.supports), segments, params.gripper)[:2]


def from_pipeline(shot: Shot, params: Params) -> tuple[Array, tuple[SceneObject, ...]]:
    """The objects that the whole pipeline finds."""
    result = Pipeline(params).process(shot.frame)
    return result.labels, result.objects


def box_errors(box: Box, body: Body, world: World) -> tuple[float, Array, float]:
    """The error of the centre, of the sides along the found box's axes, and of the direction of its x axis."""
    corners = (body.mesh[0] - body.position) @ body.rotation
    center = world.to_camera(body.position + body.rotation @ (corners.min(axis=0) + corners.max(axis=0)) / 2)
    cosines = np.abs(rotation_matrix(box.orientation).T @ world.pose[:3, :3].T @ body.rotation)
    match = list(max(permutations(range(3)), key=lambda axes: cosines[range(3), axes].sum()))
    yaw = math.degrees(math.acos(min(cosines[0, match[0]], 1)))
    return float(np.linalg.norm(box.center - center)), np.abs(box.size - np.ptp(corners, axis=0)[match]), yaw


def measure(shots: Iterable[Shot], find: Finder, params: Params) -> Figures:
    """Measure every box or book that was found and is not cut off by the border."""
    figures = Figures()
    for shot in shots:
        labels, objects = find(shot, params)
        truth = cv2.resize(shot.parts, labels.shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT)
        cut_off = np.concatenate([truth[0], truth[-1], truth[:, 0], truth[:, -1]])
        for found in objects:
            shared = np.bincount(truth[labels == found.label], minlength=1)
            part = int(shared.argmax())
            is_object = 0 < part <= len(shot.world.objects)
            union = shared.sum() + np.count_nonzero(truth == part) - shared[part]
            is_box = is_object and shot.world.objects[part - 1].name in ("box", "book")
            if is_box and shared[part] >= _MATCH * union and part not in cut_off:
                center, sides, yaw = box_errors(found.box, shot.world.objects[part - 1], shot.world)
                figures.center.append(center)
                figures.center_if_pickable += [center] * (not found.passed_over)
                figures.sides.append(sides)
                figures.yaw_deg.append(yaw)
    return figures


def push_flush_boxes(seed: int, params: Params) -> str:
    """Slide one of two flush boxes of one colour 40 mm along the other, and say what the tracker then sees."""
    rng, tracker = np.random.default_rng(seed), Tracker(Pipeline(params))
    size, yaw = rng.uniform((0.05, 0.07, 0.03), (0.1, 0.15, 0.12)), rng.uniform(0, 2 * math.pi)
    boxes = [plain_box(size, heading(yaw, side * size[0] / 2), yaw=yaw) for side in (-1, 1)]
    world = replace(table_world(boxes), pose=look_at(rng.uniform((0, -0.6, 0.45), (0, -0.1, 0.7))), lighting=seed)
    for step in (0, 1, 2, 3, 4, 4, 4):
        shot = render(world.moved(1, heading(yaw + math.pi / 2, 0.01 * step)), seed=int(rng.integers(2**31)))
        labels = tracker.update(shot.frame, tracker.pipeline.process(shot.frame)).labels
        votes = [np.bincount(labels[(shot.labels == box) & (shot.frame.depth > 0)], minlength=1) for box in (1, 2)]
        first, second = (each.argmax() * (each.max() > _MOSTLY * each.sum()) for each in votes)
        is_split = first and second and first != second
        if step == 0 and is_split:
            return "apart from the start"
    return "split" if is_split else "not split"


def main(seeds: range = range(9_000_000, 9_000_300)) -> None:
    """Print the figures of docs/picking.md and docs/tracking.md."""
    for find in (from_true_labels, from_pipeline):
        print(f"{find.__name__}: {measure(map(simulate, seeds), find, Params())}")
    print("flush boxes:", dict(Counter(push_flush_boxes(seed, Params()) for seed in seeds[:40])))


if __name__ == "__main__":
    main()
