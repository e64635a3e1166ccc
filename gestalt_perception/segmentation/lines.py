"""Straight lines that run across a face from outline to outline, and the cues that tell a seam from print.

The face's picture is averaged in short strips along the lines, which lifts a faint one out of the noise. Each strip
gives an edgel at every place across, and collinear edgels are summed.
"""

import math

import numpy as np

from gestalt_perception.kernels.jit import f32, helper, kernel, unsigned
from gestalt_perception.kernels.rows import put_cues
from gestalt_perception.kernels.vectors import squash
from gestalt_perception.models.cues import Cues
from gestalt_perception.types import Array

LINE_CUES = Cues.of(
    contour="""strength valley faint_valley deep_valley weakest_valley ridge ridge_share step step_share even_step
        coverage weakest ends of_best crowding busy""",
    depth="groove groove_share depth_step",
    layout="strips length narrow wide slenderness balance beside_cut cuts tilt pitch facing",
    repetition="repeats_narrow repeats_wide repeats twin",
)
LINE_COUNT = len(LINE_CUES)

STRIP = 8  # pixels of the picture
MIN_WIDTH = 12  # between a line and the outline, or another seam
_ON, _WITHIN, _STRENGTH, _VALLEY, _RIDGE, _STEP, _RISE, _GROOVE, _DROP, _PATTERN = range(10)  # a strip's channels
_SLACK = 0.07  # radians by which a line may turn from the axis
_MAX_SHIFT = 7  # pixels at either end
_MIN_STRENGTH = 0.2
_MIN_STRIPS = 3
_MAX_LINES = 7
_APART = 4  # pixels between two lines
_PATTERN_REACH = 16  # pixels; slower changes are light, not print


@kernel
def measure_strips(picture: Array, view: Array, plane: Array, points: Array, cells: Array, member: Array) -> Array:
    """(channels, strips, columns) for the lines that run down a picture. `view` leads to working pixels."""
    columns = picture.shape[1]
    out, sums = np.zeros((10, len(picture) // STRIP, columns), f32), np.empty(3 * columns, f32)
    bright, relief, totals = np.empty(columns, f32), np.empty(columns, f32), np.zeros(columns + 1, f32)
    flat = picture.reshape(len(picture), -1)
    for s in range(out.shape[1]):
        sums[:] = 8 * STRIP  # so that noise in the dark is no line
        for y in range(s * STRIP, (s + 1) * STRIP):
            for k in range(sums.size):
                sums[k] += flat[y, k]
        _look_up_strip((s + 0.5) * STRIP - 0.5, view, plane, points, cells, member, out[_ON, s], relief)
        for x in range(columns):
            bright[x] = max(sums[3 * x], sums[3 * x + 1], sums[3 * x + 2])
            totals[x + 1] = totals[x] + (sums[3 * x] + sums[3 * x + 1]) * f32(0.01 / STRIP)
        on = out[_ON, s]
        for x in range(2, columns - 2):
            low, high = max(x - _PATTERN_REACH, 0), min(x + _PATTERN_REACH, columns)
            pattern = (totals[x + 3] - totals[x - 2]) / f32(5) - (totals[high] - totals[low]) / f32(high - low)
            out[_PATTERN, s, x] = squash(pattern, f32(0.5)) * on[x]
        for x in range(MIN_WIDTH, columns - MIN_WIDTH):
            if on[x - MIN_WIDTH + 2] and on[x + MIN_WIDTH - 2]:
                _edgel(sums, bright, relief, x, out, s)
    return out


@helper
def _look_up_strip(
    y: float, view: Array, plane: Array, points: Array, cells: Array, member: Array, on: Array, relief: Array
) -> None:
    """Where the middle of a strip is on the face, and how far it stands out of the face's plane there."""
    for x in range(0, on.size, 2):
        scale = 1 / (view[2, 0] * x + view[2, 1] * y + view[2, 2])
        u, v = (
            (view[0, 0] * x + view[0, 1] * y + view[0, 2]) * scale,
            (view[1, 0] * x + view[1, 1] * y + view[1, 2]) * scale,
        )
        is_on, height = False, 0.0
        if 0 <= u < cells.shape[1] - 1 and 0 <= v < cells.shape[0] - 1:
            i, j = unsigned(v + 0.5), unsigned(u + 0.5)
            if cells[i, j] >= 0:
                is_on = member[unsigned(cells[i, j])]
                height = plane[0] * points[0, i, j] + plane[1] * points[1, i, j] + plane[2] * points[2, i, j] + plane[3]
        for k in range(x, min(x + 2, on.size)):
            on[k], relief[k] = is_on, height


@helper
def _edgel(sums: Array, bright: Array, relief: Array, x: int, out: Array, s: int) -> None:
    a, b, here, c, d = bright[x - 3], bright[x - 2], bright[x], bright[x + 2], bright[x + 3]
    valley = squash(max(min(max(a, b), max(c, d)) / here - f32(1), f32(0)), f32(0.05))
    ridge = squash(max(here / max(min(a, b), min(c, d)) - f32(1), f32(0)), f32(0.07))
    change = f32(0)
    for k in range(3):
        change += abs(sums[3 * x + 3 + k] - sums[3 * x - 3 + k])
    step = squash(change / (bright[x - 1] + bright[x + 1]), f32(0.15))
    groove = squash((relief[x - 8] + relief[x + 8] - relief[x - 1] - relief[x + 1]) / f32(2), f32(0.001))
    out[_WITHIN, s, x], out[_VALLEY, s, x], out[_RIDGE, s, x], out[_STEP, s, x] = 1, valley, ridge, step
    out[_RISE, s, x], out[_GROOVE, s, x] = squash((c - b) / here, f32(0.1)), groove
    out[_DROP, s, x] = squash(relief[x + 6] - relief[x - 6], f32(0.003))
    out[_STRENGTH, s, x] = max(valley, f32(0.55) * max(ridge, step)) + f32(0.15) * groove


@kernel
def find_lines(strips: Array, box: tuple[int, ...], pitch: float, facing: float, cuts: int) -> tuple[Array, Array]:
    """The best lines within the left, top, right and bottom of a `box`, and their cues.

    A line is its column at row 0, its slope, and its first and last row. `cuts` counts those that made the box.
    """
    first, last = (box[1] + STRIP // 2) // STRIP, min((box[3] + STRIP // 4) // STRIP, strips.shape[1])
    lines, cues, count = np.empty((_MAX_LINES, 4)), np.empty((_MAX_LINES, LINE_COUNT), f32), 0
    if last - first < _MIN_STRIPS or box[2] - box[0] <= 2 * MIN_WIDTH:
        return lines[:0], cues[:0]
    profile, slopes = _sum_collinear(strips, first, last, box[0] + MIN_WIDTH, box[2] - MIN_WIDTH)
    left, top, repeats = profile.copy(), 0.0, np.zeros(0, f32)
    while count < _MAX_LINES:
        x = 0
        for k in range(box[0], box[2]):
            x = k if left[k] > left[x] else x
        if left[x] < max(_MIN_STRENGTH, 0.4 * top):
            break
        if count == 0:
            top, repeats = np.float64(profile[x]), _autocorrelation(strips, first, last, box[0], box[2])
        left[x - _APART : x + _APART + 1] = 0
        start = x - slopes[x] * (first + last) * STRIP / 2
        n, low, high, before, after, contour = _pool(strips, first, last, box[0], box[2], start, slopes[x])
        lines[count, 0], lines[count, 1], lines[count, 2], lines[count, 3] = start, slopes[x], low * STRIP, high * STRIP
        narrow, wide, side = min(before, after), max(before, after), 1 if before < after else -1
        crowding = _most(profile, x - 11, x - _APART) + _most(profile, x + _APART + 1, x + 12)
        busy = 0.0
        for k in range(box[0], box[2]):
            busy += profile[k] / (box[2] - box[0] - 2 * MIN_WIDTH)
        layout = (
            squash(n, 12.0), squash(n * STRIP * pitch, 0.1), squash(narrow * pitch, 0.03), squash(wide * pitch, 0.08),
            squash(narrow, n * STRIP * 0.4), narrow / wide, box[0] > 0 if side > 0 else box[2] < profile.size,
            squash(cuts, 2.0), squash(abs(slopes[x]), 0.03), squash(pitch, 0.001), facing,
        )  # fmt: skip
        twin = x + side * int(narrow)
        repetition = (
            _most(repeats, int(narrow) // 2 - 2, int(narrow) // 2 + 5),
            _most(repeats, int(wide) // 2 - 2, int(wide) // 2 + 5),
            _most(repeats, 0, repeats.size), _most(profile, twin - 7, twin + 8),
        )  # fmt: skip
        put_cues(
            cues,
            count,
            0,
            (profile[x], *contour[:12], profile[x] / top, crowding, busy, *contour[12:], *layout, *repetition),
        )
        count += 1
    return lines[:count], cues[:count]


@helper
def _most(values: Array, start: int, stop: int) -> float:
    most = 0.0
    for k in range(max(start, 0), min(stop, values.size)):
        most = max(most, values[k])
    return most


@helper
def _sum_collinear(strips: Array, first: int, last: int, left: int, right: int) -> tuple[Array, Array]:
    """For each column at mid-height, the mean strength of the best line through it, and that line's slope."""
    profile, slopes, half = np.zeros(strips.shape[2], f32), np.zeros(strips.shape[2], f32), (last - first) / 2
    sums, counts = np.empty(right - left, f32), np.empty(right - left, f32)
    reach = min(math.ceil(half * STRIP * _SLACK), _MAX_SHIFT)
    for shift in range(-reach, reach + 1):
        sums[:], counts[:] = 0, 0
        for s in range(first, last):
            start = int(left + shift * (s + 0.5 - first - half) / half + 0.5)
            strength, within = strips[_STRENGTH, s, start:], strips[_WITHIN, s, start:]
            for x in range(sums.size):
                sums[x] += strength[x]
                counts[x] += within[x]
        for x in range(sums.size):
            mean = sums[x] / (counts[x] + f32(1.5))
            if counts[x] >= _MIN_STRIPS and mean > profile[left + x]:
                profile[left + x], slopes[left + x] = mean, shift / (half * STRIP)
    return profile, slopes


@helper
def _pool(strips: Array, first: int, last: int, left: int, right: int, start: float, slope: float) -> tuple:
    """Along one line: its strips, the first and the last of them, the mean widths to either side, and its cues."""
    valleys, strengths, count, low, high = np.empty(last - first), np.empty(last - first), 0, last, first
    valley = faint = deep = ridge = ridged = step = stepped = rise = covered = groove = grooved = drop = 0.0
    before = after = 1e-3
    for s in range(first, last):
        x = min(max(int(start + slope * (s + 0.5) * STRIP + 0.5), 1), strips.shape[2] - 2)
        if not strips[_WITHIN, s, x]:
            continue
        valleys[count], strengths[count] = (
            _most(strips[_VALLEY, s], x - 1, x + 2),
            _most(strips[_STRENGTH, s], x - 1, x + 2),
        )
        bright, change = _most(strips[_RIDGE, s], x - 2, x + 3), _most(strips[_STEP, s], x - 1, x + 2)
        valley, faint, deep = valley + valleys[count], faint + (valleys[count] > 0.25), deep + (valleys[count] > 0.6)
        ridge, ridged, step, stepped = ridge + bright, ridged + (bright > 0.3), step + change, stepped + (change > 0.3)
        rise, covered, drop = (
            rise + strips[_RISE, s, x],
            covered + (strengths[count] > 0.25),
            drop + strips[_DROP, s, x],
        )
        groove, grooved = groove + strips[_GROOVE, s, x], grooved + (strips[_GROOVE, s, x] > 0.2)
        count, low, high = count + 1, min(low, s), s + 1
        near = far = f32(0)
        for k in range(unsigned(left), unsigned(right)):
            near, far = near + strips[_ON, s, k] * f32(k < x), far + strips[_ON, s, k] * f32(k > x)
        before, after = before + near, after + far
    n = max(count, 1.0)
    cues = (
        valley / n, faint / n, deep / n, _weakest(valleys, count), ridge / n, ridged / n, step / n, stepped / n,
        abs(rise) / n, covered / n, _weakest(strengths, count),
        min(strengths[0], strengths[count - 1]) if count else 0.0, groove / n, grooved / n, abs(drop) / n,
    )  # fmt: skip
    return n, low, high, before / n, after / n, cues


@helper
def _weakest(values: Array, count: int) -> float:
    """The lowest mean of three values in a row."""
    least = 1.0 if count > 2 else 0.0
    for k in range(2, count):
        least = min(least, (values[k - 2] + values[k - 1] + values[k]) / 3)
    return least


@helper
def _autocorrelation(strips: Array, first: int, last: int, left: int, right: int) -> Array:
    """How well the print matches itself at each shift across, in steps of two pixels."""
    size = (right - left) // 2
    pattern, out = np.empty((last - first, size), f32), np.zeros(2 * size // 3, f32)
    for s in range(last - first):
        for x in range(size):
            pattern[s, x] = strips[_PATTERN, first + s, left + 2 * x]
    for shift in range(MIN_WIDTH // 2 + 2, out.size):
        product, energy = f32(0), f32(0.05)
        for s in range(last - first):
            a, b = pattern[s], pattern[s, shift:]
            for x in range(b.size):
                product += a[x] * b[x]
                energy += (a[x] * a[x] + b[x] * b[x]) * f32(a[x] * b[x] != 0)
        out[shift] = f32(2) * product / (energy + f32(0.002) * pattern.size)
    return out
