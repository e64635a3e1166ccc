"""Straight lines that run across a face from outline to outline, and the cues that tell a seam from print."""

import math

import numpy as np

from gestalt_perception.kernels.arrays import empty, full
from gestalt_perception.kernels.jit import f32, helper, kernel, loop_helper, unsigned
from gestalt_perception.kernels.lanes import (
    LANES,
    bits,
    counting,
    each,
    load,
    lowest_bit,
    most,
    put_lanes,
    total,
    where,
)
from gestalt_perception.kernels.rows import put, put_cues
from gestalt_perception.kernels.vectors import squash
from gestalt_perception.models.cues import Cues
from gestalt_perception.segmentation import strips as st
from gestalt_perception.segmentation.strips import MIN_WIDTH, STRIP
from gestalt_perception.types import Array

LINE_CUES = Cues.of(
    contour="""strength valley faint_valley deep_valley weakest_valley ridge ridge_share step step_share even_step
        coverage weakest ends of_best crowding busy""",
    depth="groove groove_share depth_step",
    layout="strips length narrow wide slenderness balance beside_cut cuts tilt pitch facing",
    repetition="repeats_narrow repeats_wide repeats twin",
)
LINE_COUNT = len(LINE_CUES)

_SLACK = 0.07  # radians by which a line may turn from the axis
_MAX_SHIFT = 7  # pixels at either end
_MIN_STRENGTH = 0.2
_MIN_STRIPS = 3
_MAX_LINES = 7
_MIN_SHIFT = MIN_WIDTH // 2 + 2  # of print against itself, in steps of two pixels
_APART = 4  # pixels between two lines


@kernel
def find_lines(
    both: tuple[Array, Array], size: tuple[int, int], box: tuple[int, ...], pitch: float, facing: float, cuts: int
) -> tuple[Array, Array]:
    """The best lines within the left, top, right and bottom of a `box` in a picture of this `size`, and their cues.

    `both` are the strips of the picture and of its transpose. A line is which of these it runs down, its column at
    row 0, its slope, and its first and last row. `cuts` counts those that made the box.
    """
    lines, cues, count = empty((2 * _MAX_LINES, 5), np.float64), empty((2 * _MAX_LINES, LINE_COUNT), f32), 0
    for axis in range(2):
        strips, left, right = both[axis], box[axis], box[2 + axis]
        first, last = (box[1 - axis] + STRIP // 2) // STRIP, min((box[3 - axis] + STRIP // 4) // STRIP, len(strips))
        if last - first < _MIN_STRIPS or right - left <= 2 * MIN_WIDTH:
            continue
        profile, slopes, unused = _sum_collinear(strips, first, last, left + MIN_WIDTH, right - MIN_WIDTH)
        x, busy = _peak(unused, left, right)
        top, repeats = np.float64(profile[x]), profile[:0]
        for k in range(_MAX_LINES):
            if unused[x] < max(_MIN_STRENGTH, 0.4 * top):
                break
            if k == 0:
                repeats = _autocorrelation(strips, first, last, left, right)
            start = x - slopes[x] * (first + last) * STRIP / 2
            n, low, high, before, after, contour = _pool(strips, first, last, left, right, start, slopes[x])
            put(lines, count, 0, (axis, start, slopes[x], low * STRIP, high * STRIP))
            narrow, wide, side = min(before, after), max(before, after), 1 if before < after else -1
            crowding = _most(profile, x - 11, x - _APART) + _most(profile, x + _APART + 1, x + 12)
            rivals = profile[x] / top, crowding, busy / (right - left - 2 * MIN_WIDTH)
            layout = (
                squash(n, 12.0), squash(n * STRIP * pitch, 0.1), squash(narrow * pitch, 0.03),
                squash(wide * pitch, 0.08), squash(narrow, n * STRIP * 0.4), narrow / wide,
                left > 0 if side > 0 else right < size[axis], squash(cuts, 2.0), squash(abs(slopes[x]), 0.03),
                squash(pitch, 0.001), facing,
            )  # fmt: skip
            twin = x + side * int(narrow)
            repetition = (
                _most(repeats, int(narrow) // 2 - 2, int(narrow) // 2 + 5),
                _most(repeats, int(wide) // 2 - 2, int(wide) // 2 + 5),
                _most(repeats, 0, repeats.size), _most(profile, twin - 7, twin + 8),
            )  # fmt: skip
            put_cues(cues, count, 0, (profile[x], *contour[:12], *rivals, *contour[12:], *layout, *repetition))
            for near in range(x - _APART, x + _APART + 1):
                unused[near] = 0
            x, count = _peak(unused, left, right)[0], count + 1
    return lines[:count], cues[:count]


@loop_helper
def _peak(values: Array, start: int, stop: int) -> tuple[int, float]:
    """The first place of the largest value, and the sum of all. Those from `stop` on must be 0."""
    highest = summed = each(0)
    for x in range(start, stop, LANES):
        highest, summed = max(highest, load(values, (x,))), summed + load(values, (x,))
    for x in range(start, stop, LANES):
        found = bits(load(values, (x,)) == most(highest))
        if found:
            return x + lowest_bit(found), total(summed)
    return start, total(summed)


@loop_helper
def _most(values: Array, start: int, stop: int) -> float:
    highest = f32(0)
    for k in range(max(start, 0), min(stop, values.size)):
        highest = max(highest, values[unsigned(k)])
    return np.float64(highest)


@helper
def _sum_collinear(strips: Array, first: int, last: int, left: int, right: int) -> tuple[Array, Array, Array]:
    """For each column at mid-height, the mean strength of the best line through it, its slope, and the former again."""
    out, offsets, half = full((3, strips.shape[2]), 0, f32), empty((last,), np.int64), (last - first) / 2
    reach = min(math.ceil(half * STRIP * _SLACK), _MAX_SHIFT)
    for shift in range(-reach, reach + 1):
        for s in range(first, last):
            offsets[s] = int(left + shift * (s + 0.5 - first - half) / half + 0.5) - left
        for x in range(left, right, LANES):
            sums = counts = each(0)
            for s in range(unsigned(first), unsigned(last)):
                sums += load(strips, (s, st.STRENGTH, x + offsets[s]))
                counts += load(strips, (s, st.WITHIN, x + offsets[s]))
            mean = where((counts >= _MIN_STRIPS) & (counting(x) < right), sums / (counts + 1.5), 0)
            best = load(out, (0, x))
            slope = where(mean > best, shift / (half * STRIP), load(out, (1, x)))
            put_lanes(out, (0, x), (max(mean, best), slope, max(mean, best)))
    return out[0], out[1], out[2]


@loop_helper
def _pool(strips: Array, first: int, last: int, left: int, right: int, start: float, slope: float) -> tuple:
    """Along one line: its strips, the first and the last of them, the mean widths to either side, and its cues."""
    valley = faint = deep = ridge = ridged = step = stepped = rise = covered = groove = grooved = drop = opening = 0.0
    valleys = strengths = (1.0, 3.0, 3.0)
    before, after, count, low, high = 1e-3, 1e-3, 0, last, first
    for s in range(first, last):
        x = min(max(int(start + slope * (s + 0.5) * STRIP + 0.5), 1), strips.shape[2] - 2)
        if not strips[s, st.WITHIN, x]:
            continue
        dark, strength = _near(strips, s, st.VALLEY, x), _near(strips, s, st.STRENGTH, x)
        bright = max(_near(strips, s, st.RIDGE, x - 1), _near(strips, s, st.RIDGE, x + 1))
        change, sunk = _near(strips, s, st.STEP, x), strips[s, st.GROOVE, x]
        valleys, strengths = _weakest(valleys, dark), _weakest(strengths, strength)
        valley, faint, deep = valley + dark, faint + (dark > 0.25), deep + (dark > 0.6)
        ridge, ridged, step, stepped = ridge + bright, ridged + (bright > 0.3), step + change, stepped + (change > 0.3)
        rise, drop = rise + strips[s, st.RISE, x], drop + strips[s, st.DROP, x]
        covered, groove, grooved = covered + (strength > 0.25), groove + sunk, grooved + (sunk > 0.2)
        opening, count, low, high = opening if count else strength, count + 1, min(low, s), s + 1
        before += strips[s, st.BEFORE, x] - strips[s, st.BEFORE, left]
        after += strips[s, st.BEFORE, right] - strips[s, st.BEFORE, x + 1]
    n = max(count, 1.0)
    cues = (
        valley / n, faint / n, deep / n, valleys[0] * (count > 2), ridge / n, ridged / n, step / n, stepped / n,
        abs(rise) / n, covered / n, strengths[0] * (count > 2), min(opening, strengths[2]),
        groove / n, grooved / n, abs(drop) / n,
    )  # fmt: skip
    return n, low, high, before / n, after / n, cues


@loop_helper
def _near(strips: Array, s: int, channel: int, x: int) -> float:
    """The most of three neighbouring edgels, and of 0."""
    i = unsigned(s)
    a, b, c = strips[i, channel, unsigned(x - 1)], strips[i, channel, unsigned(x)], strips[i, channel, unsigned(x + 1)]
    return np.float64(max(max(a, b), max(c, f32(0))))


@loop_helper
def _weakest(state: tuple[float, float, float], value: float) -> tuple[float, float, float]:
    """The lowest mean of three values in a row so far, and the last two."""
    return min(state[0], (state[1] + state[2] + value) / 3), state[2], value


@helper
def _autocorrelation(strips: Array, first: int, last: int, left: int, right: int) -> Array:
    """How well the print matches itself at each shift across, in steps of two pixels."""
    size, count = (right - left) // 2, last - first
    pattern, out = full(((size + 4) * count + LANES,), 0, f32), full((2 * size // 3 + 8,), 0, f32)
    for s in range(count):
        for x in range(size):
            pattern[unsigned(x * count + s)] = strips[unsigned(first + s), st.PATTERN, unsigned(left + 2 * x)]
    before = 0.0
    for shift in range(_MIN_SHIFT, out.size - 4, 4):
        a = b = c = d = squares = each(0)
        for i in range(0, (size - shift) * count, LANES):
            own, k = load(pattern, (i,)), i + shift * count
            other = load(pattern, (k,))
            a, squares = a + own * other, squares + where(own * other != 0, own * own + other * other, 0)
            b, c = b + own * load(pattern, (k + count,)), c + own * load(pattern, (k + 2 * count,))
            d += own * load(pattern, (k + 3 * count,))
        out[shift], out[shift + 1], out[shift + 2], out[shift + 3] = total(a), total(b), total(c), total(d)
        energy = total(squares) + 0.05 + 0.002 * count * size  # it changes slowly, and is interpolated in between
        for k in range(4):
            out[shift - 4 + k] *= 2 / (before + (energy - before) * k / 4) if shift > _MIN_SHIFT else 0
        before = energy
    return out[: 2 * size // 3]
