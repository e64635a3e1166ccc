import re
from dataclasses import replace

import numpy as np
import pytest

from gestalt_perception import Camera, Frame, Params, Pipeline
from gestalt_perception.simulation import demo_world, render, simulate
from gestalt_perception.types.frame import OPTICAL_IN_BODY
from scripts.measure_checks import faulty_variants, sound_variants

CAUSES = {
    "intrinsics of half the size": ("principal point", "intrinsics"),
    "depth of a wider lens": ("not registered.*scaled by 1.6", "registration"),
    "flipped rows": ("not registered.*flipped", "registration"),
    "flipped columns": ("not registered.*flipped", "registration"),
    "steps of 0.1 mm": ("--depth-unit", "depth_range"),
    "ray length": ("length of the ray", "ray_length"),
}


@pytest.fixture(scope="module")
def shot():
    return render(demo_world(), (320, 240))


def problem(frame, values=()):
    pipeline = Pipeline(Params().override(dict(values)))
    cloud = pipeline.prepare(frame)
    return pipeline.check(cloud)


@pytest.mark.parametrize("kind", CAUSES)
def test_a_faulty_frame_gives_no_target_until_its_check_is_turned_off(shot, kind):
    frame, (cause, switch) = dict(faulty_variants(shot.frame))[kind], CAUSES[kind]
    result = Pipeline().process(frame)
    assert result.target is None and re.search(f"{cause}.*checks.{switch}", result.problem)
    assert f"checks.{switch}" not in problem(frame, {f"checks.{switch}": False})


def test_sound_frames_and_their_variants_pass(shot):
    for frame in (shot.frame, *(simulate(seed, (320, 240)).frame for seed in range(4))):
        variants = [("plain", frame), *sound_variants(frame, np.random.default_rng(0))]
        assert [(kind, found) for kind, variant in variants if (found := problem(variant))] == []


@pytest.mark.parametrize(
    ("camera", "cause"),
    [(Camera(131, 262, 160, 120), "fx is 131 but fy is 262"), (Camera(3.6, 3.6, 160, 120), "pixels")],
)
def test_focal_lengths_that_no_camera_has_are_named(shot, camera, cause):
    assert cause in problem(replace(shot.frame, camera=camera))


def test_a_stated_region_may_lie_anywhere(shot):
    color, depth, camera = shot.frame.color[:, 170:], shot.frame.depth[:, 170:], shot.frame.camera
    assert problem(Frame(color, depth, replace(camera, cx=camera.cx - 170), cropped=True)) == ""


@pytest.mark.parametrize(("factor", "cause"), [(-1, "negative"), (0.001, "nearer than")])
def test_depth_that_cannot_be_used_is_named(shot, factor, cause):
    assert cause in problem(replace(shot.frame, depth=shot.frame.depth * factor))


def test_a_workspace_that_holds_nothing_is_named(shot):
    assert "outside the workspace" in problem(shot.frame, {"workspace.high": (9, 9, 0.1)})


def test_the_pose_of_the_cameras_body_is_told_from_that_of_its_optical_frame(shot):
    body = np.array(shot.world.pose)
    body[:3, :3] = body[:3, :3] @ OPTICAL_IN_BODY.T
    assert problem(replace(shot.frame, pose=shot.world.pose)) == ""
    assert "optical frame" in problem(replace(shot.frame, pose=body))
