"""A floating Panda hand that executes one grasp."""

from collections.abc import Collection
from pathlib import Path

import numpy as np
import pybullet as pb
from scipy.spatial.transform import Rotation

from gestalt_perception.physics.world import UP, World
from gestalt_perception.types import Array

_TO_TIPS = 0.0722  # from the hand's centre of mass
_STRIDE = 0.002  # in one step
_FORCE = 20.0  # of each finger, in newtons
_RETREAT = 0.1


def link_fingers(robot: int, fingers: tuple[int, int]) -> None:
    """Make two fingers move alike, and give them the friction of the published benchmark."""
    gear = pb.createConstraint(robot, fingers[0], robot, fingers[1], pb.JOINT_GEAR, [1, 0, 0], [0, 0, 0], [0, 0, 0])
    pb.changeConstraint(gear, gearRatio=-1, erp=0.1, maxForce=30)
    for finger in fingers:
        pb.changeDynamics(robot, finger, lateralFriction=0.75, spinningFriction=0.05)


def drive_fingers(robot: int, fingers: tuple[int, int], opening: float) -> None:
    """Start opening or closing."""
    pb.setJointMotorControlArray(robot, fingers, pb.POSITION_CONTROL, [opening / 2] * 2, forces=[_FORCE] * 2)


def gap_between(robot: int, fingers: tuple[int, int]) -> float:
    """How far apart the fingers are."""
    return float(sum(pb.getJointState(robot, finger)[0] for finger in fingers))


def execute(
    world: World, urdf: Path, pose: Array, opening: float, run_up: float, least_gap: float, fixed: Collection[int]
) -> tuple[str, bool]:
    """Come in from `run_up` before a 4×4 grasp, close and retreat. What is lifted leaves the world.

    Return the outcome, and whether the hand touched anything on its way in. To touch one of the `fixed` bodies then is
    a crash. An object counts as held only while the fingers are more than `least_gap` apart.
    """
    approach, turn, fingers = pose[:3, 2], Rotation.from_matrix(pose[:3, :3]).as_quat(), (0, 1)
    place = pose[:3, 3] - (_TO_TIPS + run_up) * approach
    hand = pb.loadURDF(str(urdf), flags=pb.URDF_IGNORE_VISUAL_SHAPES)
    pb.resetBasePositionAndOrientation(hand, place, turn)
    mount = pb.createConstraint(hand, -1, -1, -1, pb.JOINT_FIXED, [0, 0, 0], [0, 0, 0], place)
    link_fingers(hand, fingers)
    for finger in fingers:
        pb.resetJointState(hand, finger, opening / 2)

    def move(way: Array, steps: int, opened: float) -> set[int]:
        drive_fingers(hand, fingers, opened)
        touched = set()
        for _ in range(steps):
            place[:] += way / steps
            pb.changeConstraint(mount, place, turn, maxForce=300)
            pb.stepSimulation()
            touched |= {contact[2] for contact in pb.getContactPoints(hand) if contact[9] > 0}
        return touched

    def held() -> list[int]:
        bodies = [contact[2] for contact in pb.getContactPoints(hand) if contact[2] in world.objects]
        return bodies if gap_between(hand, fingers) > least_gap else []

    touched, outcome, lifted = move(run_up * approach, round(run_up / _STRIDE), opening), "crashed", []
    if touched.isdisjoint(fixed):
        move(np.zeros(3), world.rate // 2, 0.0)
        outcome = "collided" if touched else "slipped" if held() else "missed"
        move(_RETREAT * (UP if approach[2] > -0.5 else -approach), round(_RETREAT / _STRIDE), 0.0)
        lifted = held()
    pb.removeBody(hand)
    if lifted:
        world.remove(lifted[0])
    world.settle()
    return "lifted" if lifted else outcome, bool(touched)
