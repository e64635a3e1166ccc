"""Each object's ranked grasps, or why it has none."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gestalt_perception.geometry.rotation import rotation_matrix
from gestalt_perception.manipulation import pinch, suction
from gestalt_perception.manipulation import trials as tr
from gestalt_perception.manipulation.fingers import search_fingers
from gestalt_perception.manipulation.surroundings import Surroundings
from gestalt_perception.manipulation.trials import Subjects
from gestalt_perception.params import GripperParams
from gestalt_perception.types import Array, Cloud, Grasp
from gestalt_perception.types.result import Refusal

_POSES, _ALL_POSES = 80, 280  # for one object and for a frame, at most
_CROWD_POSES = 12  # but each of up to a hundred objects gets these, and each of more gets fewer
_MORE_WORK = 24_000  # for a frame in which those find no good grasp
_FEW = 5  # objects. A frame with more has less time to spare
_NUDGES = (0.0, 0.004, -0.004, 0.008, -0.008, 0.012, -0.012)  # of a kept grasp along the object, if it fails as it is
_KEPT_RISK = 0.4  # by which a grasp that is kept may be riskier than others, and than `min_score` allows
_SAME = np.eye(3)
_FINGER_WEIGHTS, _CUP_WEIGHTS = (np.array(list(tool.RISKS.values())) for tool in (pinch, suction))


class Plan(NamedTuple):
    """One object's grasps, best first, or the reason for none."""

    grasps: tuple[Grasp, ...]
    passed_over: str = ""
    refusal: Refusal | None = None


def plan_grasps(
    cloud: Cloud,
    around: Surroundings,
    subjects: Subjects,
    params: GripperParams,
    failed: Sequence[Grasp] = (),
    others: int = 0,
) -> list[Plan]:
    """Search each object's grasps, without those that are like one that failed.

    So many `others` have had their share of the search before, and one of them has a good grasp.
    """
    count, avoided = len(subjects.wanted), _as_trials(failed, around.level)
    first = min(max(_ALL_POSES // (count + others), _CROWD_POSES * 100 // max(count + others, 100), 2), _POSES)
    more = 0 if others else int(_MORE_WORK * min(_FEW / len(subjects.ground), 1) ** 3)
    trials = _search(cloud, around, subjects, params, first, more, avoided[:0], avoided)
    poses, chosen, counts = tr.choose_distinct(trials, avoided, around.level, not params.shape.cup_diameter)

    plans, numbers, shape = [], chosen[..., tr.WIDTH : tr.OUTCOME], params.shape
    for k, found in enumerate(counts.tolist()):
        grasps = [
            Grasp(poses[k, i, :3], poses[k, i, 3:], width, clearance, math.exp(-risk) * (found > 0), shape)
            for i, (width, clearance, risk) in enumerate(numbers[k, : found or 1].tolist())
        ]
        plans.append(Plan(tuple(grasps)) if found else _refuse(grasps[0], chosen[k, 0], around.level))
    return plans


def try_again(
    cloud: Cloud, around: Surroundings, subjects: Subjects, params: GripperParams, kept: Grasp, rivals: Sequence[Grasp]
) -> Grasp | None:
    """An earlier grasp of one object in this frame: as it was, or else with its bite and opening fitted anew.

    None if it is unsafe now, or clearly beaten.
    """
    least, given = max((rival.score for rival in rivals), default=0.0) * math.exp(-_KEPT_RISK), [kept]

    def tried() -> Array:
        trials = _as_trials(given, around.level)
        return _search(cloud, around, subjects, params, 0, 0, trials, trials[:0])

    risk, outcome = tried()[0, 1, tr.RISK : tr.TERMS].tolist()
    if outcome == tr.FOUND and math.exp(-risk) > least:
        return replace(kept, score=math.exp(-risk))
    across = rotation_matrix(kept.orientation)[:, 0]
    given += [replace(kept, position=kept.position + nudge * across) for nudge in _NUDGES]
    trials = tried()
    for t in range(2, len(given) + 1):
        width, clearance, risk, outcome = trials[0, t, tr.WIDTH : tr.TERMS].tolist()
        if outcome == tr.FOUND and (score := math.exp(-risk)) > least:
            pose = tr.choose_distinct(trials[:, t : t + 1].copy(), trials[0, :0], around.level, True)[0][0, 0]
            return Grasp(pose[:3], pose[3:], width, clearance, score, params.shape)
    return None


def unlike(grasps: Sequence[Grasp], others: Sequence[Grasp]) -> tuple[Grasp, ...]:
    """Those of some distinct grasps that are like none of the others."""
    if not grasps or not others:
        return tuple(grasps)
    trials, count = _as_trials([*grasps, *others], _SAME), len(grasps)
    has_fingers = not grasps[0].gripper.cup_diameter
    _, chosen, counts = tr.choose_distinct(trials[None, :count], trials[count:], _SAME, has_fingers)
    return tuple(grasps[int(i)] for i in chosen[0, : counts[0], tr.TERMS].tolist())


def _search(
    cloud: Cloud,
    around: Surroundings,
    subjects: Subjects,
    params: GripperParams,
    poses: int,
    more: int,
    given: Array,
    failed: Array,
) -> Array:
    gripper = params.shape
    weights = _CUP_WEIGHTS if gripper.cup_diameter else _FINGER_WEIGHTS
    most_risk = -math.log(params.min_score) + _KEPT_RISK * bool(len(given))
    search = tr.Search(weights, params.min_clearance, most_risk, poses, more)
    if gripper.cup_diameter:
        return suction.search_suction(around, cloud.lab[0], subjects, gripper, search, given)
    return search_fingers(around, subjects, gripper, search, given, failed)


def _as_trials(grasps: Sequence[Grasp], level: Array) -> Array:
    """The grasps as trials that were found, each riskier than the one before."""
    trials = np.zeros((len(grasps), tr.COLUMNS))
    if grasps:
        poses = [
            (*grasp.position.tolist(), *grasp.orientation.tolist(), grasp.width, grasp.clearance) for grasp in grasps
        ]
        tr.read_poses(np.array(poses), level, trials)
    return trials


def _refuse(attempt: Grasp, trial: Array, level: Array) -> Plan:
    outcome = int(trial[tr.OUTCOME])
    if outcome == tr.NO_HOLD:
        return Plan((), "no free grasp")
    obstacle = trial[tr.OBSTACLE : tr.OBSTACLE + 3] @ level if outcome in (tr.BLOCKED, tr.UNSEEN) else None
    reason = "too wide" if outcome == tr.TOO_WIDE else "no free grasp"
    return Plan((), reason, Refusal(attempt, tr.CAUSES[outcome], obstacle))
