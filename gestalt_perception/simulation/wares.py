"""Things to pick that depth shows badly: flat, thin, black or clear ones, and machined parts. Each lies as it would."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from gestalt_perception.simulation import furniture
from gestalt_perception.simulation.cartons import carton
from gestalt_perception.simulation.materials import black, cardboard, color, glass, paint, plain, printed, steel
from gestalt_perception.simulation.meshes import arc, ball, block, cylinder, dented, lathe, prism, shell, tube
from gestalt_perception.simulation.objects import ALONG_X, centred, vessel
from gestalt_perception.simulation.oddments import ODDMENTS
from gestalt_perception.simulation.world import Body, Material, Part, Rng, heading, log_uniform, turn
from gestalt_perception.types import Array


def _casing(rng: Rng) -> Material:
    return black(rng) if rng.random() < 0.55 else plain(rng, color(rng, 0.2))


def _biro(rng: Rng) -> list[Part]:
    """A pen, a pencil or a marker."""
    radius, length, cap = log_uniform(rng, 0.0038, 0.01), rng.uniform(0.12, 0.17), plain(rng, color(rng, 0.8) * 0.8)
    barrel, joint = (cap, black(rng), paint((0.9, 0.9, 0.9)), printed(rng))[rng.integers(4)], rng.uniform(0.6, 0.85)
    parts = [
        lathe([(0, 0), (radius, length * rng.uniform(0, 0.12)), (radius, joint * length)], barrel, sides=8),
        cylinder(1.12 * radius, joint * length, length, cap, 8),
    ]
    return [part.at((0, 0, 0), ALONG_X) for part in parts]


def _cutlery(rng: Rng) -> list[Part]:
    """A spoon, a knife, a fork or a spatula."""
    metal, length, kind = steel(rng) if rng.random() < 0.75 else plain(rng), rng.uniform(0.08, 0.13), rng.integers(4)
    grip, thickness = (metal, 0.003) if rng.random() < 0.55 else (plain(rng), rng.uniform(0.006, 0.014))
    lift, half = rng.uniform(0.002, 0.009), rng.uniform(0.005, 0.01)
    parts = [
        ball((length / 2, half, thickness / 2), grip, (-length / 2, 0, thickness / 2), square=0.5),
        tube([(-0.01, 0, thickness / 2), (0.012, 0, lift), (0.035, 0, 0.003)], 0.0032, metal, 5),
    ]
    if kind == 0:
        return [*parts, ball(np.array([0.03, 0.02, 0.004]) * rng.uniform(0.7, 1.3), metal, (0.05, 0, 0.005))]
    if kind == 1:
        return [*parts, ball((0.5 * length, rng.uniform(0.008, 0.018), 0.001), metal, (0.45 * length, 0, 0.003), 0.6)]
    size = np.array([0.04, 0.0045, 0.002]) * (1 if kind == 2 else (1.6, 2.8, 1))
    tines = [block(size, metal, (0.045 + size[0] / 2, (i - 1.5) * 1.4 * size[1], 0.005)) for i in range(4)]
    return [*parts, block((0.022, 5.2 * size[1], 0.002), metal, (0.04, 0, 0.003)), *tines]


def _scissors(rng: Rng) -> list[Part]:
    metal, length, spread = steel(rng), rng.uniform(0.06, 0.11), rng.choice([0.02, rng.uniform(0, 0.3)])
    grip, girth = (metal, black(rng), plain(rng))[rng.integers(3)], rng.uniform(0.0025, 0.005)
    blade = prism(np.array([(0.25, 0), (0, 0.07), (-1, 0.015), (0, -0.07)]) * length, -0.001, 0.001, metal)
    parts = []
    for side in (-1, 1):
        ring = tube(arc(0.14 * length, 0, 6.3, 11) * (1.5, 1, 1), girth, grip, 6).at(
            heading(side * 0.26, 0.65 * length)
        )
        shank = tube([(0.1 * length, 0, 0), heading(side * 0.2, 0.46 * length)], girth, grip, 6)
        parts += [part.at((0, 0, 0), turn(z=side * spread)) for part in (blade, ring, shank)]
    return parts


def _plate(rng: Rng) -> list[Part]:
    """A plate, a saucer or a lid."""
    radius, height = log_uniform(rng, 0.035, 0.135), rng.uniform(0.007, 0.025)
    finish = (plain(rng, color(rng, 0.1) ** 0.3), plain(rng), _casing(rng))[rng.integers(3)]
    well = radius * rng.uniform(0.55, 0.9)
    dish = [(0, 0), (well, 0), (radius, height - 0.003), (radius, height), ((well + radius) / 2, 0.8 * height)]
    if radius < 0.06 and rng.random() < 0.6:
        return [cylinder(radius, 0, 0.7 * height, finish)]
    return [lathe([*dish, (well, 0.004), (0, 0.004)], finish, sides=32)]


def _slab(rng: Rng) -> list[Part]:
    """A phone, a tablet, a notebook, a wallet or an eraser."""
    length = log_uniform(rng, 0.05, 0.28)
    size = np.array([length, length * rng.uniform(0.35, 0.75), rng.uniform(0.007, 0.016)])
    if rng.random() < 0.4:
        return [block(size, _casing(rng), bevel=0.004), block(size * (0.92, 0.9, 1.02), black(rng))]
    return list(carton(rng, size).parts) if rng.random() < 0.5 else [block(size, plain(rng), bevel=0.002)]


def _keys(rng: Rng, size: Array, case: Material, center: tuple[float, float, float]) -> list[Part]:
    """Rows of keys, over gaps that are darker."""
    caps, pitch = case if rng.random() < 0.6 else _casing(rng), 0.019
    gaps = replace(caps, palette=caps.palette * rng.uniform(0.2, 0.6))
    key = block((0.016, 0.016, rng.uniform(0.002, 0.008)), caps)
    spots = np.mgrid[: int(size[0] / pitch), : int(size[1] / pitch), :1].reshape(3, -1).T * pitch
    spots = (spots - spots.mean(axis=0) + center)[rng.random(len(spots)) < 0.93]
    faces = (key.faces + len(key.vertices) * np.arange(len(spots), dtype=np.int32)[:, None, None]).reshape(-1, 3)
    keys = Part((spots[:, None] + key.vertices).reshape(-1, 3), faces, np.tile(key.texels, (len(spots), 1)), caps)
    return [block((*size, 0.001), gaps, center), keys]


def _keyboard(rng: Rng) -> list[Part]:
    """A keyboard, or a remote control."""
    size = rng.uniform((0.28, 0.11, 0.01), (0.47, 0.18, 0.028)) if rng.random() < 0.7 else np.array([0.17, 0.06, 0.018])
    case = _casing(rng)
    case = replace(case, dropout=case.dropout * (rng.random() < 0.3))
    return [block(size, case, bevel=0.004), *_keys(rng, size[:2] - 0.018, case, (0, 0, size[2] / 2))]


def _laptop(rng: Rng) -> list[Part]:
    width, case = rng.uniform(0.28, 0.38), plain(rng, color(rng, 0))
    depth, opened = 0.68 * width, rng.uniform(0.9, 1.6)
    lid = [
        block((width, depth, 0.006), case, (0, depth / 2, 0)),
        block((width - 0.015, depth - 0.02, 0.006), _screen(rng), (0, depth / 2, 0.001)),
    ]
    base = [block((width, depth, 0.016), case, (0, -depth / 2, 0), 0.004)]
    keys = _keys(rng, np.array([width - 0.04, 0.45 * depth]), case, (0, -0.35 * depth, 0.008))
    return [*base, *keys, *(part.at((0, 0, 0.008), turn(x=opened)) for part in lid)]


def _screen(rng: Rng) -> Material:
    screen = black(rng) if rng.random() < 0.8 else printed(rng)
    return replace(screen, dropout=rng.uniform(0.5, 2.5)) if rng.random() < 0.55 else screen


def _monitor(rng: Rng) -> list[Part]:
    frame, screen, *stand = furniture.monitor(rng).parts
    return [replace(frame, material=black(rng)), replace(screen, material=_screen(rng)), *stand]


def _mouse(rng: Rng) -> list[Part]:
    """A computer's mouse, a stapler or a case for glasses."""
    radii, case = rng.uniform((0.045, 0.015, 0.012), (0.075, 0.034, 0.022)), _casing(rng)
    inlay = ball(radii * (0.7, 0.5, 0.8), steel(rng) if rng.random() < 0.4 else case, (0.01, 0, 0.35 * radii[2]), 0.6)
    return [ball(radii, case, square=rng.uniform(0.4, 0.9)), inlay]


def _milk(rng: Rng) -> list[Part]:
    """A tall carton of drink, flat on top or with a gable."""
    size = rng.uniform((0.065, 0.055, 0.15), (0.1, 0.08, 0.24))
    base = color(rng, 0.3) ** 0.4
    finish = printed(rng, base) if rng.random() < 0.65 else plain(rng, base)
    finish, top = replace(finish, faces_differ=False), size[2] / 2
    parts = [block(size, finish, bevel=0.002), cylinder(0.013, top, top + 0.02, plain(rng), 10).at((0, 0.018, 0))]
    if rng.random() < 0.6:
        outline = np.array([(1, 1), (-1, 1), (-1, -1), (1, -1)]) * size[:2] / 2
        parts += [
            prism(outline, top, top + 0.028, finish, (1, 0.05)),
            block((size[0], 0.003, 0.085), finish, (0, 0, top)),
        ]
    return parts


def _glass(rng: Rng) -> list[Part]:
    """A tumbler, a glass with a stem, or a clear bottle with a label."""
    clear, radius, height, kind = glass(rng), rng.uniform(0.028, 0.042), rng.uniform(0.08, 0.15), rng.random()
    if kind < 0.5:
        foot = [(0, -0.07), (radius, -0.07), (0.004, -0.062), (0.004, 0)]
        parts = vessel(rng, clear, radius, height, rng.uniform(0.6, 0.95), 2)
        return [replace(part, material=clear) for part in parts] + [lathe(foot, clear)] * (kind < 0.15)
    return [
        lathe([(0, 0), (radius, 0), (radius, 0.15), (0.013, 0.2), (0, 0.2)], clear),
        lathe([(radius + 0.001, 0.07), (radius + 0.001, height)], printed(rng, wrap=True)),
        cylinder(0.015, 0.2, 0.215, plain(rng), 10),
        *[cylinder(radius - 0.002, 0.002, rng.uniform(0.03, 0.15), plain(rng))] * (kind > 0.75),
    ]


def _rod(rng: Rng) -> list[Part]:
    """Long goods, which are no arms: a tube, a plank, a loaf, a rolled cloth, a brush."""
    length, radius, kind = rng.uniform(0.25, 0.7), log_uniform(rng, 0.008, 0.042), rng.random()
    finish = (plain(rng), printed(rng), plain(rng, cardboard(rng)))[rng.integers(3)]
    if kind < 0.35:
        return [block((length, 2.5 * radius, radius * rng.uniform(0.6, 2)), finish, bevel=0.002)]
    if kind < 0.5:
        return [dented(ball((length / 2, radius, 0.8 * radius), finish, square=0.6), rng, 0.1 * radius, 0.1)]
    parts = [cylinder(radius, 0, length, replace(finish, wrap=True), 14)]
    if kind > 0.8:
        parts.append(block((2 * radius, rng.uniform(0.05, 0.12), 0.05), plain(rng), (0, 0, length), 0.005))
    return [part.at((0, 0, 0), ALONG_X) for part in parts]


WARES: dict[str, tuple[Callable[[Rng], list[Part]], float]] = {  # builder, and how common it is
    "biro": (_biro, 16),
    "cutlery": (_cutlery, 13),
    "scissors": (_scissors, 7),
    "plate": (_plate, 8),
    "slab": (_slab, 8),
    "keyboard": (_keyboard, 4),
    "laptop": (_laptop, 5),
    "monitor": (_monitor, 2),
    "mouse": (_mouse, 7),
    "milk": (_milk, 10),
    "glass": (_glass, 6),
    "rod": (_rod, 2),
    **ODDMENTS,
}


def make_ware(rng: Rng, name: str) -> Body:
    """A random one of the `WARES`."""
    return centred(name, WARES[name][0](rng))


def machined(rng: Rng, length: float, thickness: float, finish: Material) -> Body:
    """A plain part: a bracket, a plate, a ring, a nut, a bolt, a block or a pipe."""
    kind, radius = rng.integers(8), length / 2
    if kind < 3:
        bar, heel = rng.uniform(0.25, 0.6, 2) * length
        outline = [(-0.1, -0.1), (length, -0.1), (length, bar * rng.uniform(0.4, 1)), (heel, bar)]
        outline += [(heel, length * rng.uniform(0.6, 1)), (heel * rng.uniform(0, 0.6), 0.8 * length), (0, bar)]
        corners = np.maximum(outline, 0) - (heel / 2, bar / 3)
        is_hollow, inner = rng.random() < 0.45, corners * rng.uniform(0.45, 0.9, 2)
        sunk = thickness * rng.uniform(0.1, 0.6)
        parts = [shell(corners, inner, thickness, sunk, finish) if is_hollow else prism(corners, 0, thickness, finish)]
        shade = replace(finish, palette=finish.palette * rng.uniform(0.2, 0.7))
        for corner in corners[rng.random(len(corners)) < 0.35]:
            parts.append(
                cylinder(length * rng.uniform(0.02, 0.05), 0, thickness + 0.0002, shade, 8).at((*0.7 * corner, 0))
            )
        if rng.random() < 0.4 and not is_hollow:
            parts.append(block((0.6 * length, 0.1 * length, 0.006), finish, (0.2 * length, 0, thickness)))
    elif kind == 3:
        bore = radius * rng.uniform(0.3, 0.7)
        ring = [(bore, 0), (radius, 0), (radius, thickness), (bore, thickness), (bore, 0)]
        parts = [lathe(ring, finish, sides=int(rng.choice([6, 20])))]
    elif kind == 4:
        shank = max(thickness / 2, 0.08 * length)
        bolt = [
            cylinder(shank, 0, length, finish, 10),
            cylinder(shank * rng.choice([1, 1.7]), 0, shank * 1.4, finish, 6),
        ]
        parts = [part.at((0, 0, 0), ALONG_X) for part in bolt]
    elif kind == 5:
        parts = [cylinder(radius, 0, thickness, finish, int(rng.choice([3, 6, 20, 20])))]
    else:
        parts = [block((length, length * rng.uniform(0.3, 1), thickness), finish, bevel=0.0008)]
    return centred("part", parts)
