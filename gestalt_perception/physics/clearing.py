"""The clutter-removal benchmark of Breyer et al. (2020), as Huang et al. (2023) run it, and two harder scenes."""

import itertools
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pybullet as pb

from gestalt_perception.geometry.rotation import rotation_matrix
from gestalt_perception.physics.hand import execute
from gestalt_perception.physics.models import hand_file, object_files
from gestalt_perception.physics.world import TOTE, UP, World, looking_at
from gestalt_perception.pipeline import Pipeline
from gestalt_perception.tracker import Tracker
from gestalt_perception.types import Array, InputError

COUNT = 5  # objects in a round
_RATE = 80
_SECONDS_A_PICK = 10
_SCORES = (0.0, 0.5, 0.7, 0.8, 0.9, 0.95, 1.0)  # the bounds of the classes in which success is counted


@dataclass
class Tally:
    """What happened in some rounds."""

    objects: int = 0
    refusals: int = 0
    grasps: list[tuple[str, bool, float]] = field(default_factory=list)  # outcome, touched on the way in, score

    def percentages(self) -> dict[str, float]:
        """Of the grasps, those that lifted, touched nothing and crashed; of the objects, those that were cleared."""
        outcomes, count = Counter(outcome for outcome, _, _ in self.grasps), max(len(self.grasps), 1)
        return {
            "success": 100 * outcomes["lifted"] / count,
            "cleared": 100 * outcomes["lifted"] / max(self.objects, 1),
            "untouched": 100 * sum(not touched for _, touched, _ in self.grasps) / count,
            "crashed": 100 * outcomes["crashed"] / count,
        }

    def __str__(self) -> str:
        outcomes = ", ".join(f"{n} {name}" for name, n in Counter(each[0] for each in self.grasps).most_common())
        lines = [f"{self.objects} objects; grasps: {outcomes or 'none'}; {self.refusals} views without a target"]
        lines.append("  ".join(f"{name} {value:.1f}%" for name, value in self.percentages().items()))
        for low, high in itertools.pairwise(_SCORES):
            if within := [outcome == "lifted" for outcome, _, score in self.grasps if low < score <= high]:
                lines.append(f"scores from {low:.2f} to {high:.2f}: {sum(within)} of {len(within)} lifted")
        return "\n".join(lines)


def run_rounds(
    pipeline: Pipeline, folder: Path | None, scene: str, view: str, rounds: int, seed: int, noise: float
) -> Iterator[Tally]:
    """Play rounds with the objects of a folder, and yield the growing tally after each."""
    shape = pipeline.params.gripper.shape
    if shape.cup_diameter or shape.opening > 0.08:
        raise InputError("the simulated hand is a Panda's: it has two fingers, and opens 0.08 m at most")
    tally, is_published = Tally(), scene in ("packed", "pile")
    with TemporaryDirectory() as scratch:
        files, hand = object_files(folder, Path(scratch)), hand_file(Path(scratch))
        for number in range(rounds):
            world = World(np.random.default_rng([seed, number]), _RATE, 0.15 if is_published else 0.3)
            fixed = SCENES[scene](world, files)
            tally.objects += len(world.objects)
            tracker = None if view == "random" else Tracker(pipeline)  # it needs a camera that stays
            failures = refusals = stamp = 0
            while world.objects and failures < 2 and refusals < (1 if tracker else 3):
                camera = _camera(view, world.rng)
                frame = world.capture(camera, noise, stamp := stamp + _SECONDS_A_PICK)
                result = tracker.update(frame, pipeline.process(frame)) if tracker else pipeline.process(frame)
                if result.target is None:
                    refusals += 1
                    continue
                grasp, pose = result.target.grasps[0], np.eye(4)
                pose[:3, :3], pose[:3, 3] = rotation_matrix(grasp.orientation), grasp.position
                rules = (0.05, 0.008) if is_published else (0.1, 0.0005)
                outcome, touched = execute(world, hand, camera @ pose, grasp.width + grasp.clearance, *rules, fixed)
                tally.grasps.append((outcome, touched, grasp.score))
                failures = 0 if outcome == "lifted" else failures + 1
                if tracker and failures:
                    tracker.skip_target()
            tally.refusals += refusals
            yield tally


def _camera(view: str, rng: np.random.Generator) -> Array:
    oblique = looking_at(0.2 * UP, rng.uniform(0.6, 0.75), rng.uniform(45, 60), rng.uniform(0, 360))
    return oblique if view == "random" else looking_at(0.05 * UP, 0.6, 60 if view == "side" else 1, -90)


def _packed(world: World, files: Sequence[Path]) -> list[int]:
    """Upright objects at random places where they touch nothing, in twelve tries at most."""
    rng = world.rng
    for _ in range(12):
        (x, y), half_turn = rng.uniform(-0.07, 0.07, 2), rng.uniform(0, np.pi)
        turn = np.array([0, 0, np.sin(half_turn), np.cos(half_turn)])
        body = world.add(files[int(rng.integers(len(files)))], (x, y, 1), turn, rng.uniform(0.7, 0.8), mass=0.5)
        world.paint(body)
        low, high = pb.getAABB(body)
        pb.resetBasePositionAndOrientation(body, (x, y, (high[2] - low[2]) / 2 + 0.002), turn)
        if any(pb.getClosestPoints(body, other, 0.001) for other in world.objects[:-1]):
            world.remove(body)
        else:
            world.settle()
        if len(world.objects) == COUNT:
            break
    return []


def _pile(world: World, files: Sequence[Path]) -> list[int]:
    """Objects that are dropped into a box, which is then taken away."""
    rng, walls = world.rng, world.walls((0.268, 0.268, 0.13), world.center)
    for index in rng.integers(len(files), size=COUNT):
        offset = (*rng.uniform(-0.05, 0.05, 2), 0.2)
        world.paint(world.add(files[index], offset, rng.normal(size=4), rng.uniform(0.8, 1.0), mass=0.5))
        world.rest(2)
    _take_away(world, walls)
    return []


def fill_tote(world: World, files: Sequence[Path], size: Sequence[float] = TOTE) -> list[int]:
    """Drop objects of their own size and mass into a tote. Return the table and the walls."""
    rng, walls = world.rng, world.walls(size, world.center)
    for index in rng.choice(len(files), COUNT, replace=len(files) < COUNT):
        x, y = rng.uniform(-1, 1, 2) * (np.divide(size[:2], 2) - 0.1)
        world.add(files[index], (x, y, 0.2), rng.normal(size=4), rollingFriction=0.0002)
        world.rest(2)
    world.settle()
    return [world.table, *walls]


def _household(world: World, files: Sequence[Path]) -> list[int]:
    """The contents of a tote, whose walls are then taken away."""
    _take_away(world, fill_tote(world, files)[1:])
    return [world.table]


def _take_away(world: World, walls: Sequence[int]) -> None:
    for wall in walls:
        pb.removeBody(wall)
    world.settle()


SCENES = {"packed": _packed, "pile": _pile, "household": _household, "bin": fill_tote}
