"""A Panda arm with a wrist camera, between a full tote and an empty one. Poses are 4×4, in the arm's base frame."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import pybullet as pb
from scipy.spatial.transform import Rotation

from gestalt_perception.physics.clearing import fill_tote
from gestalt_perception.physics.hand import drive_fingers, gap_between, link_fingers
from gestalt_perception.physics.models import ARM
from gestalt_perception.physics.world import TOTE, UP, World, looking_at, photograph, position_of
from gestalt_perception.types import Array, Frame

FILM_RATE = 10  # pictures a second
_RATE = 240
_JOINTS, _HAND, _FINGERS = tuple(range(7)), 8, (9, 10)
_TO_TIPS = 0.1122  # from the hand's origin
_SOURCE, _SINK, _SINK_SIZE = (0.5, 0.0, 0.0), (0.04, -0.5, 0.0), (0.26, 0.26, 0.1)
_EASY = np.array([0.0, -0.3, 0.0, -2.0, 0.0, 1.8, 0.785])  # angles far from all limits
_CAMERA_ON_HAND = np.array([[0, -1, 0, 0.06], [1, 0, 0, 0], [0, 0, 1, 0.04 - _TO_TIPS], [0, 0, 0, 1]])
_HALF_TURN = np.diag([-1.0, -1.0, 1.0, 1.0])
_RUN_UP, _WAYPOINTS = 0.18, 7
_JOINT_SPEED = 1.2  # radians a second
_NOISE = 0.0008
_ONLOOKER = looking_at(np.array([0.32, -0.12, 0.3]), 1.25, 52, -8)


class Arm:
    """What a robot's own software would offer: where its camera is, inverse kinematics, and motion.

    `film` is called with a view of the cell `FILM_RATE` times in each simulated second.
    """

    def __init__(self, files: Sequence[Path], rng: np.random.Generator, film: Callable[[Array], None] | None) -> None:
        self._world, self._film, self._steps = World(rng, _RATE, 0.6, _SOURCE), film, 0
        fill_tote(self._world, files, (TOTE[1], TOTE[0], TOTE[2]))
        self._world.walls(_SINK_SIZE, _SINK)
        self.objects = len(self._world.objects)
        self._robot = pb.loadURDF(str(ARM), useFixedBase=True)
        link_fingers(self._robot, _FINGERS)
        joints = np.array([pb.getJointInfo(self._robot, joint)[8:11] for joint in _JOINTS])
        self._low, self._high, self._torques = joints.T
        self._home, self._drop = (self._above(*place) for place in ((0.44, 0, 0.53), (*_SINK[:2], 0.22)))
        self._angles = self._home
        self._view: Frame | None = None
        self._put(self._home)
        self._move([self._home], 0.2)

    def cleared(self) -> int:
        """How many objects lie in the second tote."""
        offsets = [np.abs(position_of(body) - _SINK)[:2] for body in self._world.objects]
        return sum(bool((offset < np.divide(_SINK_SIZE[:2], 2)).all()) for offset in offsets)

    def frame(self) -> Frame:
        """What the wrist camera sees now."""
        self._view = self._view or self._world.capture(self.camera_pose(), _NOISE)
        return self._view

    def camera_pose(self, header: object = None) -> Array:
        """The pose of the optical frame. Frames are only taken at rest, so their header does not matter."""
        return self._tips() @ _CAMERA_ON_HAND

    def plan(self, grasp: Array) -> list[Array] | None:
        """Joint angles along the straight way into a grasp, or into its half turn; None if neither can be reached."""
        paths = []
        for pose in (grasp, grasp @ _HALF_TURN):
            path = [self._home]
            for back in np.linspace(_RUN_UP, 0, _WAYPOINTS):
                waypoint = pose.copy()
                waypoint[:3, 3] -= back * pose[:3, 2]
                if (angles := self._solve(waypoint, path[-1])) is None:
                    break
                path.append(angles)
            else:
                paths.append(path[1:])
        return min(paths, key=lambda path: np.abs(path[0] - self._home).max(), default=None)

    def pick(self, path: list[Array], opening: float) -> bool:
        """Follow a path in, close, bring what is held to the second tote, and return. Say whether anything was held."""
        drive_fingers(self._robot, _FINGERS, opening)
        self._move(path[:1])
        self._move(path[1:], 1.2)
        drive_fingers(self._robot, _FINGERS, 0.0)
        self._move(path[-1:], 0.5)
        self._move(path[-2::-1], 1.0)
        if is_held := gap_between(self._robot, _FINGERS) > 0.001:
            self._move([(self._home + self._drop) / 2, self._drop])
            is_held = gap_between(self._robot, _FINGERS) > 0.001
            drive_fingers(self._robot, _FINGERS, 0.08)
            self._move([self._drop], 0.4)
        self._move([self._home])
        self._move([self._home], 0.3)
        return is_held

    def _above(self, x: float, y: float, z: float) -> Array:
        pose = np.diag([1.0, -1.0, -1.0, 1.0])
        pose[:3, 3] = x, y, z
        angles = self._solve(pose, _EASY)
        assert angles is not None
        return angles

    def _tips(self) -> Array:
        origin, turn = pb.getLinkState(self._robot, _HAND, computeForwardKinematics=True)[4:6]
        pose = np.eye(4)
        pose[:3, :3] = Rotation.from_quat(turn).as_matrix()
        pose[:3, 3] = origin + _TO_TIPS * pose[:3, 2]
        return pose

    def _put(self, angles: Sequence[float] | Array) -> None:
        for joint in _JOINTS:
            pb.resetJointState(self._robot, joint, angles[joint])

    def _solve(self, goal: Array, angles: Array) -> Array | None:
        """Damped least squares within the joints' limits. The arm is posed to find its Jacobian, and put back."""
        now, still = [pb.getJointState(self._robot, joint)[0] for joint in _JOINTS], [0.0] * 9
        for _ in range(60):
            self._put(angles)
            pose = self._tips()
            error = np.append(
                goal[:3, 3] - pose[:3, 3], Rotation.from_matrix(goal[:3, :3] @ pose[:3, :3].T).as_rotvec()
            )
            if is_there := np.abs(error).max() < 2e-4:
                break
            parts = pb.calculateJacobian(self._robot, _HAND, list(_TO_TIPS * UP), [*angles, 0, 0], still, still)
            jacobian = np.vstack(parts)[:, :7]
            step = jacobian.T @ np.linalg.solve(jacobian @ jacobian.T + 1e-3 * np.eye(6), error)
            angles = np.clip(angles + step / max(np.abs(step).max() / 0.3, 1), self._low, self._high)
        self._put(now)
        return angles if is_there else None

    def _move(self, waypoints: Sequence[Array], seconds: float | None = None) -> None:
        """Go through joint angles, with a soft start and stop."""
        path = np.array([self._angles, *waypoints])
        seconds = seconds or max(np.abs(np.diff(path, axis=0)).max(axis=1).sum() / _JOINT_SPEED, 0.5)
        for share in (1 - np.cos(np.linspace(0, np.pi, round(seconds * _RATE)))) / 2:
            angles = [np.interp(share * (len(path) - 1), range(len(path)), joint) for joint in path.T]
            pb.setJointMotorControlArray(
                self._robot, _JOINTS, pb.POSITION_CONTROL, angles, forces=self._torques, positionGains=[0.3] * 7
            )
            pb.stepSimulation()
            self._steps += 1
            if self._film and self._steps % (_RATE // FILM_RATE) == 0:
                self._film(photograph(_ONLOOKER, 480, 360, 3.0)[0])
        self._angles, self._view = path[-1], None
