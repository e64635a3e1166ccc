from dataclasses import replace

import numpy as np
import pytest

from gestalt_perception import Params, Pipeline
from gestalt_perception.cli import main

pytest.importorskip("pybullet")
from gestalt_perception.physics.arm import Arm
from gestalt_perception.physics.clearing import run_rounds
from gestalt_perception.physics.models import object_files
from gestalt_perception.physics.world import CAMERA, World, looking_at

PANDA = Params().override({"gripper.model": "panda"})


@pytest.fixture
def bricks(tmp_path):
    """A folder with one mesh, whose name needs quoting in a URDF."""
    corners = [f"v {x} {y} {z}" for x in (-0.02, 0.02) for y in (-0.03, 0.03) for z in (-0.04, 0.04)]
    faces = [f"f {' '.join(face)}" for face in ("1243", "5786", "1562", "3487", "1375", "2684")]
    (tmp_path / "brick & co.obj").write_text("\n".join(corners + faces) + "\n")
    return tmp_path


def test_the_camera_puts_the_table_where_it_is():
    pose = looking_at(np.zeros(3), 0.6, 50, 30)
    depth = World(np.random.default_rng(0), 80, 0.15).capture(pose, 0.0).depth
    v, u = np.indices(depth.shape)[:, 200:]
    rays = np.dstack([(u - CAMERA.cx) / CAMERA.fx, (v - CAMERA.cy) / CAMERA.fy, np.ones(u.shape)])
    assert abs(depth[200:] * (rays @ pose[2, :3]) + pose[2, 3]).max() < 0.001


def test_a_folder_of_meshes_is_cleared(bricks, capsys):
    assert main(["physics", "packed", str(bricks), "--rounds", "1", "--floor", "100"]) == 0
    assert "success 100.0%  cleared 100.0%" in capsys.readouterr().out


@pytest.mark.parametrize(("scene", "along", "outcome"), [("packed", -0.1, "missed"), ("household", 0.2, "crashed")])
def test_a_grasp_that_is_off_fails_and_two_failures_end_a_round(bricks, scene, along, outcome):
    class Off(Pipeline):
        def process(self, frame):
            result = super().process(frame)
            grasp = result.target.grasp
            moved = replace(grasp, position=grasp.position - along * result.support.planes[0, :3])
            return replace(result, target=replace(result.target, grasps=(moved,)))

    (tally,) = run_rounds(Off(PANDA), bricks, scene, "random", 1, 1, 0.0008)
    assert [each[0] for each in tally.grasps] == [outcome] * 2


def test_a_run_below_the_floor_and_bad_input_fail(bricks, tmp_path_factory, capsys):
    run = ["physics", "packed", "--rounds", "1"]
    assert main([*run, "--floor", "50", "--set", "gripper.min_score=1"]) == 1
    assert main([*run, "--set", "gripper.model=suction"]) == 1
    assert main(["physics", "pile", str(tmp_path_factory.mktemp("empty"))]) == 1
    errors = capsys.readouterr().err
    assert "two fingers" in errors and "holds no .urdf" in errors


def test_the_arm_plans_only_what_it_can_reach_and_knows_an_empty_hand(tmp_path):
    arm, down = Arm(object_files(None, tmp_path), np.random.default_rng(0), None), np.diag([1.0, -1, -1, 1])
    view = arm.camera_pose()
    down[:3, 3] = 1.2, 0, 0.1
    assert arm.plan(down) is None
    down[:3, 3] = 0.5, 0, 0.25
    assert not arm.pick(arm.plan(down), 0.05)
    assert arm.cleared() == 0
    assert arm.camera_pose() == pytest.approx(view, abs=0.003)
