"""Common fate: compare each frame with a key frame, and turn what moved into verdicts."""

from itertools import combinations

import cv2
import numpy as np

from gestalt_perception.geometry.level import level_frame
from gestalt_perception.tracking.motion import Comparison, Move, separate
from gestalt_perception.tracking.odometry import align, misfit
from gestalt_perception.tracking.verdicts import Regrouping, Verdict, enforce
from gestalt_perception.tracking.views import STILL, View, carry, emptied, inverse, labels_at
from gestalt_perception.types import Array

DECISIVE = 0.02  # how far a thing must move for a verdict
_LOOSE = 0.012  # a join ends sooner than that: a wrong one is worse than none
_CHANGED, _REPLACED = 0.05, 0.7  # shares of a segment's points that the other view shows as empty space
_SUCCESSOR = 0.12  # share of an old segment's points that must lie on a new one
_MOST_MOVES = 4  # examined in one frame
_MOST_VERDICTS = 16
_KEY_FRAMES = 90  # a key frame lasts this long at most
_KEY_SHIFT = 0.04  # or until the camera has moved this far, in metres or radians
_NEAR = 0.04
_CONTACT_PIXELS, _CONTACT_DEPTH = 6, 0.012
_CLEARLY = 1.15  # ratio of misfits from which the background is known to have stayed
_REACH = 0.25  # of the search for a segment that has left its place


class CommonFate:
    """Follows the camera, and remembers which parts moved together and which moved apart."""

    def __init__(self) -> None:
        self.step: Array | None = None  # the camera's pose in its frame of the view before; None if unknown
        self._key: View | None = None
        self._forward = STILL  # from the key frame to the latest view
        self._age = 0
        self._verdicts: list[Verdict] = []  # in the key frame

    def update(self, view: View, hint: Array, judge: bool) -> Regrouping | None:
        """Take the next view, to which `hint` takes the last one's points as far as is known.

        If `judge` is set and verdicts contradict its labels, return what `enforce` gives.
        """
        forward = None if self._key is None else align(self._key.landmarks, view, hint @ self._forward)
        if self._key is None or forward is None:
            self.step = None
            self._renew(view, [])
            return None
        backward = inverse(forward)
        self.step, self._forward, self._age = self._forward @ backward, forward, self._age + 1
        is_due = self._age > _KEY_FRAMES or np.abs(forward - STILL).max() > _KEY_SHIFT
        verdicts: list[Verdict] = []
        if judge and len(view.planes):
            pair = Comparison(self._key, view, forward, backward, level_frame(view.planes))
            verdicts, is_settled = _review(pair, self._verdicts)
            is_due |= is_settled
        if is_due:
            self._renew(view, [verdict for verdict in verdicts if not verdict.is_void(view)])
        return enforce(verdicts, view) if verdicts else None

    def _renew(self, view: View, verdicts: list[Verdict]) -> None:
        self._key, self._forward, self._age, self._verdicts = view, STILL, 0, verdicts[-_MOST_VERDICTS:]


def _review(pair: Comparison, earlier: list[Verdict]) -> tuple[list[Verdict], bool]:
    """The verdicts that hold in the new view, and whether the key frame has told all that it can."""
    moves, successors, is_stale = _find_moves(pair)
    places = carry(pair.forward, pair.old.samples) if moves else pair.old.samples
    decisive = {i: move for i, move in moves.items() if move and _gap(move.motion, STILL, places[i]) >= DECISIVE}
    verdicts = []
    for verdict in earlier:
        moved = verdict.after(pair.forward)
        owners = [moves.get(label - 1, Move(STILL)) for label in verdict.labels(pair.old.range)] if moves else [None]
        if not all(owners):
            verdicts.append(moved)
            continue
        first, second = (move.of(part) for move, part in zip(owners, moved.parts, strict=True) if move)
        if _agree(first, second, moved.parts.reshape(-1, 3)):
            verdicts.append(moved.after(first))
        elif not any(move in decisive.values() for move in owners) and (
            verdict.seam is not None or _gap(first, second, moved.parts[0]) < _LOOSE
        ):
            verdicts.append(moved)
    if decisive:
        verdicts += _splits(pair, decisive, moves, successors)
        verdicts += _joins(pair, decisive, moves, successors, verdicts)
    return verdicts, is_stale or bool(decisive)


def _find_moves(pair: Comparison) -> tuple[dict[int, Move | None], dict[int, list[int]], bool]:
    """The move (None if unexplained) and the new segments of each old one that changed, and whether things only
    came or went, so that the key frame is out of date."""
    old, new = pair.old.samples, pair.new.samples
    if not (len(old) and len(new)):
        return {}, {}, len(old) != len(new)
    left, entered = emptied(pair.new.range, pair.forward, old), emptied(pair.old.range, pair.backward, new)
    if left.max() < _CHANGED:
        return {}, {}, bool(entered.max() >= _REPLACED)
    labels = labels_at(pair.new.range, pair.forward, old.reshape(-1, 3)).reshape(len(old), -1)
    successors, change = {}, {}
    for i in range(len(old)):
        after = np.flatnonzero(np.bincount(labels[i], minlength=2)[1:] >= _SUCCESSOR * old.shape[1]).tolist()
        if not after and left[i] > _CHANGED:
            distances = np.linalg.norm(new.mean(axis=1) - carry(pair.forward, old[i].mean(axis=0)), axis=1)
            distances[entered < _CHANGED] = np.inf
            after = [int(distances.argmin())] if distances.min() < _REACH else []
        amount = max([left[i], *entered[after]])
        if amount >= _CHANGED:
            successors[i], change[i] = after, amount
    examined = sorted((i for i in change if successors[i]), key=change.__getitem__)[-_MOST_MOVES:]
    moves = {i: pair.explain(i, successors[i]) if i in examined else None for i in change}
    is_pending = any(amount < _REPLACED for amount in change.values())
    return moves, successors, not is_pending and max(left.max(), entered.max()) >= _REPLACED


def _splits(
    pair: Comparison, decisive: dict[int, Move], moves: dict[int, Move | None], successors: dict[int, list[int]]
) -> list[Verdict]:
    """Seams inside segments, and between a segment that moved and its neighbours that did not."""
    verdicts, samples = [], pair.new.samples
    restless = {j for i in moves for j in successors[i]}
    for i, move in decisive.items():
        points = samples[successors[i]].reshape(-1, 3)
        if move.seam is not None:
            beyond = points @ move.seam[:3] > -move.seam[3]
            if beyond.any() and not beyond.all():
                verdicts.append(Verdict.between(points[beyond], points[~beyond], move.seam))
            continue
        shift = carry(move.motion - STILL, points.mean(axis=0))
        low, high = points.min(axis=0) - _NEAR, points.max(axis=0) + _NEAR
        for j in np.flatnonzero(((samples > low) & (samples < high)).all(axis=2).any(axis=1)).tolist():
            if j not in restless and (seam := separate(points, samples[j], pair.axes, shift)) is not None:
                verdicts.append(Verdict.between(points, samples[j], seam))
    return verdicts


def _joins(
    pair: Comparison,
    decisive: dict[int, Move],
    moves: dict[int, Move | None],
    successors: dict[int, list[int]],
    known: list[Verdict],
) -> list[Verdict]:
    """Join segments that touch and moved as one, unless a belt or a tray may have carried them."""
    first = next(iter(decisive.values())).motion
    samples = pair.new.samples
    party = {
        j
        for i, move in moves.items()
        for j in successors[i]
        if move is None or (move.seam is None and _agree(first, move.motion, samples[j]))
    }
    if len(party) < 2 or not all(moves[i] for i in moves if successors[i]):
        return []
    contacts = [(a, b) for a, b in combinations(sorted(party), 2) if _touch(pair.new, a + 1, b + 1)]
    linked = {min(party)}
    for _ in party:
        linked |= {j for contact in contacts if linked & set(contact) for j in contact}
    if linked != party:
        return []
    before = pair.old.landmarks
    if misfit(before, pair.new, first @ pair.forward) < _CLEARLY * misfit(before, pair.new, pair.forward):
        return []  # it may as well have been the camera that moved
    judged = [set(verdict.labels(pair.new.range)) for verdict in known]
    return [Verdict.between(samples[a], samples[b], None) for a, b in contacts if {a + 1, b + 1} not in judged]


def _gap(first: Array, second: Array, points: Array) -> float:
    """How far apart two motions take these points, on average."""
    return float(np.linalg.norm(carry(first - second, points), axis=1).mean())


def _agree(first: Array, second: Array, points: Array) -> bool:
    travelled = max(_gap(first, STILL, points), _gap(second, STILL, points))
    return _gap(first, second, points) <= 0.004 + 0.3 * travelled


def _touch(view: View, first: int, second: int) -> bool:
    """Whether two segments meet in the image without a step in depth."""
    depth, labels = view.range.depth, view.range.labels
    nearby = cv2.dilate(depth * (labels == first), np.ones((5, 5), np.uint8))
    return int((np.abs(nearby - depth)[labels == second] < _CONTACT_DEPTH).sum()) >= _CONTACT_PIXELS
