"""Totes, boxes and pallets of goods: packed flush, in layers, or piled."""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from gestalt_perception.simulation import containers
from gestalt_perception.simulation.cartons import carton, retail_size
from gestalt_perception.simulation.desks import any_object, cable, markings
from gestalt_perception.simulation.materials import black, surface
from gestalt_perception.simulation.objects import make_object
from gestalt_perception.simulation.piling import Pile
from gestalt_perception.simulation.staging import aimed, lens, set_down, strewn
from gestalt_perception.simulation.wares import make_ware
from gestalt_perception.simulation.world import BLIND, Body, Rng, World, heading, log_uniform, turn
from gestalt_perception.types import Array

_ON_EDGE, _ON_END = turn(x=math.pi / 2), turn(y=math.pi / 2)
_FLIPS = (np.eye(3), turn(z=math.pi), turn(x=math.pi), turn(y=math.pi))  # each keeps a box's extent
_MOST_GOODS = 110


def tote_world(rng: Rng, aspect: float) -> World:
    """A tote or an open box of goods: from above, or from the side and so close that it fills the image."""
    close = rng.random() < 0.5
    size = rng.uniform((0.38, 0.25) if close else (0.3, 0.22), (0.58, 0.38))
    height = rng.uniform(0.16 if close else 0.1, 0.28)
    box = (containers.tote if rng.random() < 0.85 else containers.open_box)(rng, size, height)
    if close and rng.random() < 0.8:
        floor, *walls = box.parts
        mat = replace(black(rng), dropout=BLIND if rng.random() < 0.7 else rng.uniform(0.7, 3))
        box = replace(box, parts=[replace(floor, material=mat), *walls])
    assorted, style = rng.random() < (0.1 if close else 0.3), rng.random()
    products = [_product(rng, 0.45 if assorted else 0.05) for _ in range(9 if assorted else rng.integers(2, 5))]
    goods: list[Body] = []
    if style < 0.7 and not assorted and rng.random() < 0.65:
        goods = _blocks(rng, products, size - 0.015, height * rng.uniform(0.25, 0.7))
    elif style < 0.7:
        area = (size - 0.015) * np.minimum(rng.uniform(0.65, 1.4, 2), 1)
        shift = np.append((size - 0.015 - area) * rng.choice([-0.5, 0.5, 0.2], 2), 0)
        change = 0.8 if assorted else rng.uniform(0.05, 0.3)
        goods = [body.moved(shift) for body in _packed(rng, products, area, height * rng.uniform(0.3, 1), change)]
    loose = rng.integers(1, 4) if style < 0.13 else rng.integers(7, 28) if 0.7 < style < 0.97 else 0
    goods += heaped(rng, [box, *goods], products, int(loose), size, height + 0.03)
    if loose and rng.random() < 0.3:
        goods += leaning(rng, [box, *goods], products, size, height)
    field_of_view = lens(rng)
    width = max(size[0], size[1] * aspect) * (rng.uniform(0.8, 1.12) if close else log_uniform(rng, 0.95, 2))
    distance = max(width / 2 / math.tan(field_of_view / 2), height + 0.18)
    elevation = rng.uniform(54, 76) if close else rng.triangular(48, 85, 90)
    world = aimed(rng, (0, 0, 0.07), distance, elevation, field_of_view, rng.normal(0, 0.25) if close else None)
    world = replace(world, objects=tuple(goods), background=(box, *neighbours(rng, box)))
    return set_down(rng, world, np.ptp(box.mesh[0][:, :2], axis=0), containers.BASE, rng.random() < 0.25)


def boxful_world(rng: Rng, aspect: float) -> World:
    """A small container in full view on a table: a low tray, or a box or tub that is full to the brim or over it."""
    size, low = rng.uniform((0.17, 0.13), (0.42, 0.3)), rng.random() < 0.38
    height = rng.uniform(0.015, 0.06) if low else rng.uniform(0.07, 0.22)
    box = (containers.tub if low or rng.random() < 0.25 else containers.open_box)(rng, size, height)
    style, count = rng.random(), int(rng.integers(4, 17))
    names = ("can", "can", "bottle", "bottle", "mug", "box", "box", "pack", "fruit", "toy")
    products = [
        make_object(rng, str(rng.choice(names)), upright=True) if rng.random() < 0.7 else _product(rng, 0)
        for _ in range(rng.choice([1, 2, 3, 10, 10]))
    ]
    if rng.random() < 0.3:
        products[0] = make_ware(rng, str(rng.choice(["lidded", "shaped bottle", "milk"])))
    goods: list[Body] = []
    if low and style < 0.75:
        things = [any_object(rng, 0.15) for _ in range(count)]
        goods = strewn(rng, things, size - 0.01)
        goods += heaped(rng, [box, *goods], things, int(rng.integers(0, 4)), size, 0.15)
    elif style < 0.45 or low:
        goods = _packed(rng, products, size - 0.01, height, 0.2 if len(products) < 4 else 0.9, 0.7, slack=2)
    else:
        tumbled = [replace(body, rotation=_ON_EDGE) for body in products]
        goods = heaped(rng, [box], [*products, *tumbled, *tumbled], count + 4, size + 0.02, height + 0.14)
    field_of_view, outside = lens(rng), np.ptp(box.mesh[0][:, :2], axis=0)
    distance = max(size[0], size[1] * aspect) * log_uniform(rng, 1.5, 4) / 2 / math.tan(field_of_view / 2)
    elevation = rng.uniform(45, 90) if low else rng.triangular(25, 50, 90)
    world = aimed(rng, (0, 0, height / 2), float(np.clip(distance, 0.5, 1.15)), elevation, field_of_view)
    background = [box, *neighbours(rng, box, 0.3 if low else 0.06)]
    if rng.random() < 0.45:
        background.append(markings(rng, surface(rng), size + 0.25).moved((0, 0, -containers.BASE)))
    if rng.random() < 0.2:
        background.append(cable(rng, heading(rng.uniform(0, 7), 0.4)).moved((0, 0, -containers.BASE)))
    world = replace(world, objects=tuple(goods), background=tuple(background))
    return set_down(rng, world, outside + rng.uniform(0.05, 0.6), containers.BASE)


def pallet_world(rng: Rng, aspect: float) -> World:
    """Layers of shipping cartons on a pallet."""
    size = np.array([1.2, rng.choice([0.8, 1.0])])
    sizes = [rng.uniform((0.22, 0.15, 0.1), (0.5, 0.32, 0.26)) for _ in range(rng.choice([1, 1, 2, 5]))]
    products = [carton(rng, sides, shipping=rng.random() < 0.7) for sides in sizes]
    goods = _packed(rng, products, size, rng.uniform(0.2, 0.75), rng.uniform(0, 0.7), upright=0.95, slack=2.5)
    top, field_of_view = max((body.mesh[0][:, 2].max() for body in goods), default=0.0), lens(rng)
    distance = max(size[0], size[1] * aspect) * rng.uniform(0.9, 1.6) / 2 / math.tan(field_of_view / 2)
    world = aimed(rng, (0, 0, 0.8 * top), min(distance, 2.2), rng.triangular(40, 88, 90), field_of_view)
    world = replace(world, objects=tuple(goods), background=(containers.pallet(rng, size),), span=2.4)
    return set_down(rng, world, size, 0.14, on_floor=True)


def neighbours(rng: Rng, box: Body, chance: float = 0.12) -> list[Body]:
    """Now and then, empty containers of the same make beside this one."""
    pitch = np.ptp(box.mesh[0][:, 0]) + log_uniform(rng, 0.005, 0.2)
    return [box.moved((side * pitch, 0, 0)) for side in (-1, 1) if rng.random() < chance]


def heaped(
    rng: Rng, ground: Sequence[Body], products: Sequence[Body], count: int, size: Array, ceiling: float
) -> list[Body]:
    """Up to `count` of the products, dropped one by one into an area of this size."""
    if not count:
        return []
    pile, spread = Pile(ground), rng.uniform(0.6, 1)
    for _ in range(2 * count):
        body = products[int(rng.integers(len(products)))]
        tipped = _ON_EDGE if rng.random() < 0.25 and body.name != "part" else np.eye(3)
        rotation = turn(*rng.normal(0, 0.12, 2)) @ turn(z=rng.uniform(0, 7)) @ tipped @ _FLIPS[rng.integers(4)]
        body = replace(body, rotation=rotation @ body.rotation)
        room = np.maximum(size - np.ptp(body.mesh[0][:, :2], axis=0), 0) / 2
        body = pile.dropped(body, rng.uniform(-spread, spread, 2) * room, rng)
        vertices = body.mesh[0]
        if vertices[:, 2].max() < ceiling and (np.abs(vertices[:, :2]) < size / 2 + 0.015).all():
            pile.add(body)
        if len(pile.objects) == count:
            break
    return pile.objects


def leaning(rng: Rng, ground: Sequence[Body], things: Sequence[Body], size: Array, height: float) -> list[Body]:
    """One of the longest things, with its foot in a container of this size and its head on the rim or near it."""
    body = max(things[:4], key=lambda thing: np.ptp(thing.mesh[0], axis=0).max())
    extent = np.ptp(body.mesh[0], axis=0)
    along_x = (np.eye(3), turn(z=math.pi / 2), _ON_END)[int(extent.argmax())]
    length, side = extent.max(), int(rng.integers(4))
    tilt = float(np.clip(math.asin(min(height / length * rng.uniform(1, 1.6), 1)), 0.25, 1.15))
    reach = min(height / math.tan(tilt), length * math.cos(tilt)) - length * math.cos(tilt) / 2 + np.median(extent) / 2
    spot = turn(z=side * math.pi / 2) @ (size[side % 2] / 2 - reach, rng.uniform(-0.3, 0.3) * size[1 - side % 2], 0)
    rotation = turn(z=side * math.pi / 2 + rng.normal(0, 0.3)) @ turn(y=-tilt) @ along_x @ body.rotation
    body = Pile(ground).dropped(replace(body, rotation=rotation), spot)
    return [body] if body.mesh[0][:, 2].min() < 0.7 * height else []


def _product(rng: Rng, other: float) -> Body:
    """A carton, or with the chance `other` something else that is sold in shops."""
    if rng.random() < other:
        return make_object(rng, str(rng.choice(["can", "can", "bottle", "pack", "box"])), upright=True)
    return carton(rng, retail_size(rng), shipping=rng.random() < 0.15)


def _blocks(rng: Rng, products: Sequence[Body], area: Array, ceiling: float) -> list[Body]:
    """Two or three blocks side by side, each of one product."""
    axis, goods = int(rng.random() < 0.35), []
    shares = rng.dirichlet(np.full(2 if axis else rng.integers(2, 4), 12))
    for i, (share, end) in enumerate(zip(shares, np.cumsum(shares), strict=True)):
        room, shift = area * np.minimum(rng.uniform(0.6, 1.4), 1), np.zeros(3)
        room[axis], shift[axis] = area[axis] * share, area[axis] * (end - share / 2 - 0.5)
        shift[1 - axis] = (area - room)[1 - axis] * rng.choice([-0.5, 0.5])
        block = _packed(rng, [products[i % len(products)]], room, ceiling * rng.uniform(0.8, 1.2), 0)
        goods += [body.moved(shift) for body in block[: _MOST_GOODS // 2]]
    return goods


def _lots(rng: Rng, products: Sequence[Body], ceiling: float, upright: float) -> Iterator[tuple[Body, Array, int]]:
    """Without end: a product as it is to lie, its extent, and the number of its layers."""
    while True:
        body = products[int(rng.integers(len(products)))]
        tipped = np.eye(3) if rng.random() < upright else _ON_EDGE if rng.random() < 0.75 else _ON_END
        body = replace(body, rotation=turn(z=rng.integers(2) * math.pi / 2) @ tipped)
        extent = np.ptp(body.mesh[0], axis=0)
        most = 1 if body.name == "bottle" else 3
        yield body, extent, int(np.clip(ceiling / extent[2] + rng.uniform(-0.5, 0.5), 1, most))


def _packed(
    rng: Rng,
    products: Sequence[Body],
    area: Array,
    ceiling: float,
    change: float,
    upright: float = 0.5,
    slack: float = 1.0,
) -> list[Body]:
    """Strips of goods side by side. At each row the lot changes with the chance `change`; `slack` widens the seams."""
    lots, goods = _lots(rng, products, ceiling, upright), list[Body]()
    gap, untidy = slack * log_uniform(rng, 0.0003, 0.003), slack * log_uniform(rng, 0.0002, 0.0016)
    flipped, taken = rng.choice([0, 0.15, 0.7]), rng.choice([0, 0.08, 0.35])
    lot, left = next(lots), -area[0] / 2

    def fitting(room: Array) -> tuple[Body, Array, int] | None:
        choices = itertools.chain([lot] * (rng.random() > change), itertools.islice(lots, 6))
        return next((choice for choice in choices if (choice[1][:2] <= room).all()), None)

    while len(goods) < _MOST_GOODS and (found := fitting(np.array([area[0] / 2 - left, area[1]]))):
        width = min((found[1][0] + gap) * rng.integers(1, 4 if change < 0.5 else 2), area[0] / 2 - left + gap)
        near, used = -area[1] / 2 + untidy * rng.uniform(0, 4), 0.0
        while found:
            body, extent, layers = lot = found
            across = max(int(width / (extent[0] + gap) + 1e-6), 1)
            for column in range(across):
                for layer in range(layers - (rng.random() < taken)):
                    spot = (left, near, 0) + extent / 2 + (extent + np.array([gap, 0, 0])) * (column, 0, layer)
                    spot += untidy * np.array([0.4 * rng.normal(), 0.7 * rng.normal(), abs(rng.normal())])
                    flip = _FLIPS[rng.integers(4 if upright < 0.9 else 2) * (rng.random() < flipped)]
                    askew = turn(*rng.normal(0, untidy / np.array([extent[1], extent[0], extent[:2].max()])))
                    goods.append(replace(body, position=spot, rotation=askew @ flip @ body.rotation))
            near, used = near + extent[1] + gap * rng.uniform(0.5, 1.5), max(used, across * (extent[0] + gap))
            found = fitting(np.array([width, area[1] / 2 - near]))
        left += used + (rng.uniform(0, 0.04) if rng.random() < 0.15 else 0)
    return goods
