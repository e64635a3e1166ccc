import cv2
import numpy as np
import pytest

from gestalt_perception.geometry.cloud import make_cloud
from gestalt_perception.geometry.heights import lay_support
from gestalt_perception.geometry.rotation import rotation_matrix
from gestalt_perception.manipulation import choose_target
from gestalt_perception.manipulation.surroundings import APPROACH
from gestalt_perception.params import GripperParams, Params
from gestalt_perception.simulation import render
from gestalt_perception.types import Frame, Segments

SPACING = 0.002  # of the points that stand for a true surface


@pytest.fixture
def stages():
    """A function that gives the cloud, the true support and the true segments of a world; the first is the best.

    `blind` and `excluded` take the labels, and return where there is no depth and what is ruled out.
    """

    def make(world, sensor="structured_light", requested=0, spill=0, planes=1, blind=None, excluded=None, seed=0):
        shot = render(world, (320, 240), sensor=sensor, seed=seed)
        depth = np.where(blind(shot.labels), 0, shot.frame.depth) if blind else shot.frame.depth
        mask = excluded and excluded(shot.labels).astype(np.uint8)
        cloud = make_cloud(Frame(shot.frame.color, depth, shot.frame.camera), Params().workspace, mask)
        truth = cv2.dilate(shot.labels, np.ones((2 * spill + 1, 2 * spill + 1), np.uint8)) * cloud.allowed
        goodness = np.linspace(0.94, 0.9, len(world.objects))
        segments = Segments(truth, goodness, {"symmetry": goodness / 2}, requested, goodness < 0)
        return cloud, lay_support(cloud, shot.supports[:planes]), segments

    return make


@pytest.fixture
def find(stages):
    """A function that gives a world's objects in the order of picking, and their indices in the world."""

    def find(world, sensor="structured_light", **options):
        gripper = {name: options.pop(name) for name, _, _ in GripperParams().items() if name in options}
        cloud, support, segments = stages(world, sensor, **options)
        labels, objects, _ = choose_target(cloud, support, segments, GripperParams(**gripper))
        return objects, [int(segments.labels[labels == found.label][0]) - 1 for found in objects]

    return find


@pytest.fixture
def judge():
    """A function that says if the open hand comes in without a touch, and then has only one body in its fingers."""

    def judge(grasp, target, world):
        axes = world.pose[:3, :3] @ rotation_matrix(grasp.orientation)
        origin = world.pose[:3, :3] @ grasp.position + world.pose[:3, 3]
        hand, inner, held = grasp.gripper, (grasp.width + grasp.clearance) / 2, False
        parts = hand.parts(2 * inner)
        for index, body in enumerate(world.objects + world.background):
            mesh, hit = ((body.mesh[0] - origin) @ axes, body.mesh[1]), "the target" if index == target else "another"
            if any(len(surface_within(*mesh, part.min(0) - (0, 0, APPROACH), part.max(0))) for part in parts[2:]):
                return f"hits {hit}"
            _, y, z = surface_within(*mesh, parts[:2].min((0, 1)), parts[:2].max((0, 1))).T
            outer = inner + hand.finger_thickness - hand.finger_taper * z / hand.finger_length
            if ((abs(y) > inner) & (abs(y) < outer)).any():
                return f"hits {hit}"
            if (abs(y) < inner).any() and index != target:
                return "grips another"
            held |= bool((abs(y) < inner).any())
        return "good" if held else "misses"

    return judge


def surface_within(vertices, faces, low, high):
    """Dense points of a mesh inside a box, by halving the longest edge of every triangle that reaches into it."""
    triangles, points = vertices[faces], [np.zeros((0, 3))]
    while len(triangles := triangles[((triangles.max(axis=1) > low) & (triangles.min(axis=1) < high)).all(axis=1)]):
        edges = np.linalg.norm(triangles - np.roll(triangles, -1, axis=1), axis=2)
        fine = edges.max(axis=1) < SPACING
        points.append(triangles[fine].mean(axis=1))
        corners = (edges[~fine].argmax(axis=1)[:, None] + np.arange(3)) % 3
        a, b, c = np.take_along_axis(triangles[~fine], corners[..., None], axis=1).transpose(1, 0, 2)
        triangles = np.concatenate([np.stack([a, (a + b) / 2, c], axis=1), np.stack([(a + b) / 2, b, c], axis=1)])
    every = np.concatenate(points)
    return every[((every > low) & (every < high)).all(axis=1)]
