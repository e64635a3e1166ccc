"""What is not an object: supports, furniture, robots and people. Each stands on z = 0 unless it says otherwise."""

import math
from dataclasses import replace
from itertools import pairwise

import numpy as np

from gestalt_perception.simulation.materials import PATTERNS, color, plain, printed, surface
from gestalt_perception.simulation.meshes import ball, block, cylinder, dented, lathe, tray, tube
from gestalt_perception.simulation.world import Body, Material, Part, Rng, Vector, heading, log_uniform, turn
from gestalt_perception.types import Array

_CORNERS = ((1, 1), (-1, 1), (-1, -1), (1, -1))


def _dull(rng: Rng) -> Material:
    return plain(rng, color(rng, 0.15))


def table(rng: Rng, size: Vector, height: float, finish: Material, oval: bool = False) -> Body:
    """A table whose top is at z = 0."""
    thickness, legs = rng.uniform(0.015, 0.05), _dull(rng)
    if oval:
        profile = [(0, -thickness), (size[0] / 2, -thickness), (size[0] / 2, 0), (0, 0)]
        top = lathe(profile, finish, size[1] / size[0], sides=48)
        return Body("table", [top, cylinder(0.04, -height, -thickness, legs, 10)])
    parts = [block((*size, thickness), finish, (0, 0, -thickness / 2), bevel=rng.uniform(0.001, 0.006))]
    for x, y in _CORNERS:
        center = (x * (size[0] / 2 - 0.05), y * (size[1] / 2 - 0.05), -(height + thickness) / 2)
        parts.append(block((0.045, 0.045, height - thickness), legs, center))
    if rng.random() < 0.15:
        width, rise = rng.uniform(0.015, 0.05), rng.uniform(0.002, 0.025)
        parts += [block((width, size[1], 2 * rise), legs, (x * size[0] / 2, 0, 0)) for x in (-1, 1)]
        parts += [block((size[0], width, 2 * rise), legs, (0, y * size[1] / 2, 0)) for y in (-1, 1)]
    return Body("table", parts)


def sheet(rng: Rng) -> Part:
    """Paper, a marker, a mat or a strip of tape, flat on the support."""
    size = rng.uniform(0.02, 0.3, 2) if rng.random() < 0.8 else rng.uniform(0.3, 0.5, 2)
    marker = Material(np.outer([0.9, 0.9, 0.9, 0.05], np.ones(3)), int(rng.choice(PATTERNS)))
    material = [printed(rng), _dull(rng), marker][rng.integers(3)]
    return block((*size, rng.uniform(0.0002, 0.001)), material).at((0, 0, 0), turn(z=rng.uniform(0, 7)))


def tote(rng: Rng, size: Vector) -> Body:
    """A bin or a tray whose inner floor is at z = 0."""
    height = rng.uniform(0.03, 0.24)
    flare = height * rng.choice([rng.uniform(0, 0.25), rng.uniform(0.2, 0.9)])
    finish = surface(rng, 0.08) if rng.random() < 0.5 else plain(rng, color(rng, 0.5))
    finish = replace(finish, dropout=0.5 * finish.dropout)
    shell = tray(size, height, flare, rng.uniform(0.003, 0.012), finish, rng.uniform(0, 0.025))
    return Body("bin", [shell], role="container")


def shelf(rng: Rng, size: Vector, height: float) -> tuple[list[Body], list[Body]]:
    """A cubby open towards -y, and its neighbours: the board and walls that objects touch, then the other boards."""
    width, depth = size
    finish, thickness = surface(rng, 0.04), rng.uniform(0.005, 0.025)
    walls = finish if rng.random() < 0.6 else surface(rng, 0.04)
    if rng.random() < 0.4:  # bare metal, which a sensor sees only head-on
        finish, walls = replace(finish, dropout=rng.uniform(0.6, 1)), replace(walls, dropout=rng.uniform(0.2, 0.8))
    span, tall = width * rng.choice([1, 3]) + 2 * thickness, 3 * (height + thickness)
    board = block((span, depth, thickness), finish, (0, 0, -thickness / 2))
    lip = [block((span, 0.004, rng.uniform(0.02, 0.06)), finish, (0, -depth / 2, 0))] * (rng.random() < 0.4)
    near = [Body("shelf", [board, *lip])]
    near.append(Body("shelf back", [block((span, thickness, tall), walls, (0, (depth + thickness) / 2, height / 2))]))
    low, post = rng.random() < 0.3, rng.uniform(0.02, 0.06) * (rng.random() < 0.4)
    for side in (-1, 1):
        x, reach = side * (width + thickness) / 2, rng.uniform(0.6, 1.6) * height if low else tall
        divider = block((thickness, depth, reach), walls, (x, 0, 0 if low else height / 2))
        upright = [block((post, post, tall), walls, (x + side * post / 2, -depth / 2, height / 2))] * (post > 0)
        near.append(Body("shelf side", [divider, *upright]))
    return near, [Body("shelf", [board, *lip]).moved((0, 0, step * (height + thickness))) for step in (-1, 1, 2)]


def wall(rng: Rng, width: float, height: float) -> Body:
    """A wall or a partition whose face is the plane y = 0, with things fixed to it."""
    parts = [block((width, 0.04, height), surface(rng, 0.06), (0, 0.02, height / 2))]
    for _ in range(rng.integers(0, 4)):
        size = (rng.uniform(0.05, 0.7), rng.uniform(0.002, 0.06), rng.uniform(0.05, 0.6))
        size = (width, size[1], rng.uniform(0.03, 0.12)) if rng.random() < 0.3 else size
        center = (rng.uniform(-0.3, 0.3) * (width - size[0]), 0, rng.uniform(0.1, 0.8) * height)
        parts.append(block(size, printed(rng) if rng.random() < 0.3 else _dull(rng), center))
    return Body("wall", parts)


def chair(rng: Rng) -> Body:
    """An office chair or a four-legged one, facing -y."""
    cloth, frame, seat = plain(rng, color(rng, 0.35)), _dull(rng), rng.uniform(0.4, 0.52)
    back = (rng.uniform(0.19, 0.27), rng.uniform(0.015, 0.05), rng.uniform(0.1, 0.26))
    parts = [
        ball((0.24, 0.23, 0.04), cloth, (0, 0, seat), square=0.45),
        ball(back, cloth, (0, 0.23, seat + rng.uniform(0.25, 0.35)), square=rng.uniform(0.3, 0.8)),
        block((0.06, 0.02, 0.3), frame, (0, 0.25, seat + 0.12)),
    ]
    if rng.random() < 0.5:
        parts += [block((0.03, 0.03, seat), frame, (0.2 * x, 0.2 * y, seat / 2)) for x, y in _CORNERS]
    else:
        parts += [block((0.3, 0.04, 0.03), frame, (0.15, 0, 0.06)).at((0, 0, 0), turn(z=1.257 * i)) for i in range(5)]
        parts += [block((0.05, 0.28, 0.03), frame, (0.27 * x, 0.03, seat + 0.2)) for x in (-1, 1)]
        parts.append(cylinder(0.025, 0.05, seat, frame, 8))
    return Body("chair", parts)


def cabinet(rng: Rng) -> Body:
    """A cupboard, a computer or a large carton."""
    size = rng.uniform((0.2, 0.25, 0.25), (0.9, 0.55, 1.3))
    return Body("cabinet", [block(size, surface(rng), (0, 0, size[2] / 2), bevel=0.005)])


def slats(rng: Rng) -> Body:
    """A frame of bars: a machine's bed, a rack or a radiator."""
    count, pitch, length = rng.integers(4, 14), rng.uniform(0.03, 0.1), rng.uniform(0.5, 1.2)
    metal, bar = _dull(rng), (pitch * rng.uniform(0.3, 0.85), length, 0.03)
    parts = [block(bar, metal, ((i - count / 2) * pitch, 0, 0)) for i in range(count)]
    parts += [block((count * pitch + 0.05, 0.04, 0.04), metal, (0, y * length / 2, 0)) for y in (-1, 1)]
    rotation = turn(x=math.pi / 2 * (rng.random() < 0.4))
    return Body("slats", [part.at((0, 0, rng.uniform(0.599, 0.6)), rotation) for part in parts])


def machinery(rng: Rng) -> Body:
    """A chain of housings, pipes and cables around the origin."""
    finish, parts = _dull(rng), []
    joints = np.cumsum(rng.normal(0, 0.13, (rng.integers(3, 7), 3)), axis=0)
    for start, stop in pairwise(joints - joints.mean(axis=0)):
        finish, radius = finish if rng.random() < 0.6 else _dull(rng), log_uniform(rng, 0.008, 0.08)
        parts.append(tube(np.linspace(start, stop, 3), radius, finish, int(rng.choice([4, 14]))))
        parts.append(ball(radius * rng.uniform(1, 1.8, 3), finish, stop, square=rng.uniform(0.3, 1)))
    return Body("machinery", parts)


def monitor(rng: Rng) -> Body:
    """A screen on a stand, facing -y."""
    case, width, lift = plain(rng, 0.4 * color(rng, 0)), rng.uniform(0.4, 0.62), rng.uniform(0.06, 0.16)
    center = (0, 0, lift + 0.3 * width)
    screen = block((width - 0.03, 0.034, 0.6 * width - 0.03), printed(rng) if rng.random() < 0.3 else case, center)
    stand = [block((0.24, 0.18, 0.015), case, (0, 0, 0.007)), block((0.06, 0.03, 0.3), case, (0, 0.03, 0.15))]
    return Body("monitor", [block((width, 0.03, 0.6 * width), case, center), screen, *stand])


def keyboard(rng: Rng) -> Body:
    """A keyboard and its cable."""
    case = plain(rng, color(rng, 0) * rng.choice([0.3, 1]))
    keys = replace(case, palette=case.palette * [[1], [1], [1], [0.4]], texture=int(rng.choice(PATTERNS)), tile=0.1)
    cable = tube(np.cumsum(rng.normal((0, 0.06, 0), (0.04, 0.02, 0), (8, 3)), axis=0), 0.003, case, 5)
    board = block((rng.uniform(0.38, 0.48), rng.uniform(0.13, 0.22), 0.03), keys, (0, 0, rng.uniform(0, 0.02)), 0.004)
    return Body("keyboard", [board, cable.at((0, 0, 0.003))])


def crate(rng: Rng) -> Body:
    """A container too large for a gripper."""
    size = rng.uniform((0.36, 0.2, 0.1), (0.6, 0.4, 0.45))
    if rng.random() < 0.5:
        shell = tray(size[:2], 0.6 * size[2], 0.02, 0.006, _dull(rng), lip=0.01)
        return Body("crate", [shell], role="container").moved((0, 0, 0.006))
    return Body("crate", [block(size, printed(rng) if rng.random() < 0.4 else _dull(rng), (0, 0, size[2] / 2))])


def robot(rng: Rng, base: Array, tip: Array, floor: float) -> Body:
    """An arm from a pedestal at `base` to a gripper whose fingers end at `tip`."""
    shell, girth = plain(rng, color(rng, 0.2) ** 0.5), rng.uniform(0.035, 0.065)
    joint, hand = (shell if rng.random() < 0.4 else _dull(rng)), _dull(rng)
    tilt = turn(*rng.normal(0, 0.35, 2)) @ turn(z=rng.uniform(0, 7))
    wrist, shoulder = tip + tilt @ (0, 0, 0.26), np.add(base, (0, 0, rng.uniform(0.15, 0.35)))
    elbow = (shoulder + wrist) / 2 + rng.normal((0, 0, 0.22), 0.05)
    parts = [cylinder(1.4 * girth, floor - base[2], 0.05, joint, 16).at(base)]
    for start, stop, radius in ((base, shoulder, 1.15 * girth), (shoulder, elbow, girth), (elbow, wrist, 0.8 * girth)):
        parts.append(tube(np.linspace(start, stop, 4), radius * rng.uniform(0.8, 1.1, 4), shell, 14))
        parts.append(ball(radius * rng.uniform(1.1, 1.45, 3), joint, stop, square=rng.uniform(0.5, 1)))
    gap = rng.uniform(0.012, 0.05)
    gripper = [block((0.02, 0.012, 0.07), hand, (0, side * gap, 0.035)) for side in (-1, 1)]
    gripper.append(block((0.055, rng.uniform(0.09, 0.2), 0.07), hand, (0, 0, 0.1), bevel=0.012))
    gripper.append(cylinder(0.7 * girth, 0.13, 0.26, shell, 14))
    cable = tube([base + 0.07, shoulder + 0.09, elbow + 0.07, wrist + 0.05], 0.007, _dull(rng), 6)
    return Body("robot", [*parts, cable, *(part.at(tip, tilt) for part in gripper)], role="arm")


def person(rng: Rng, feet: Array, palm: Array) -> Body:
    """Somebody who stands at `feet` and holds a hand out to `palm`."""
    skin = plain(rng, np.array([0.9, 0.68, 0.57]) ** rng.uniform(0.8, 1.8) * rng.uniform(0.45, 1))
    shirt, trousers = (printed(rng) if rng.random() < 0.25 else plain(rng)), _dull(rng)
    facing = turn(z=math.atan2(palm[1] - feet[1], palm[0] - feet[0]))
    figure = [ball((0.12, 0.2, 0.34), shirt, (0, 0, 1.12), 0.7), ball((0.1, 0.08, 0.12), skin, (0.02, 0, 1.57))]
    figure += [tube([(0, y, 0), (0.02, y, 0.5), (0, y, 0.9)], (0.05, 0.065, 0.09), trousers) for y in (-0.1, 0.1)]
    shoulder = feet + facing @ (0, rng.choice([-0.2, 0.2]), 1.35)
    elbow = (shoulder + palm) / 2 - (0, 0, 0.25 * max(shoulder[2] - palm[2], 0))
    hand = [dented(ball((0.052, 0.043, 0.017), skin, square=0.7), rng, 0.002, 0.06)]
    spread, curl = rng.uniform(0.03, 0.2), rng.uniform(0, 0.035)
    for i, angle in enumerate([-1.5 * spread, -0.5 * spread, 0.5 * spread, 1.5 * spread, 0.9]):
        root = np.array([0.04 if i < 4 else -0.015, 0.02 * min(i, 3) - 0.03, 0])
        path = [root, root + heading(angle, 0.045), root + heading(angle, 0.085 - curl) - (0, 0, curl)]
        hand.append(tube(path, (0.011, 0.0095, 0.008), skin, 6))
    wrist = palm + facing @ (-0.04, 0, 0)
    cuff = wrist + rng.uniform(0.1, 1) * (elbow - wrist)
    arm = [
        tube([wrist, elbow], (0.025, 0.043), skin),
        tube([cuff, elbow + 0.001, shoulder], (0.04, 0.05, 0.055), shirt),
    ]
    posed = [part.at(palm, facing @ turn(x=0.2)) for part in hand] + [part.at(feet, facing) for part in figure]
    return Body("person", posed + arm, role="arm")
