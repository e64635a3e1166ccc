"""What comes in over the image's border: an arm, or long goods that are no arm."""

import math
from dataclasses import replace

import numpy as np

from gestalt_perception.simulation import limbs
from gestalt_perception.simulation.materials import black, color, plain
from gestalt_perception.simulation.objects import make_object
from gestalt_perception.simulation.staging import Glance
from gestalt_perception.simulation.wares import make_ware
from gestalt_perception.simulation.world import Body, Part, Rng, World, heading, log_uniform, turn
from gestalt_perception.types import Array

ARMS = ("hand", "robot")
_POSES = {"flat": 0.2, "point": 0.1, "hover": 0.15, "touch": 0.13, "claw": 0.14, "grip": 0.18, "carry": 0.1}
_ON_WRIST_CHANCE = 0.3
_TRIES = 40
_NEAREST = 0.12  # to the camera
_TOUCH = 0.008
_UP = np.array([0.0, 0.0, 1.0])


def with_arm(rng: Rng, world: World, aspect: float, arm: str) -> World:
    """The world with one of the `ARMS` reaching in from the border, unless no way in is found."""
    glance = Glance.at(world, aspect)
    if arm == "robot" and rng.random() < _ON_WRIST_CHANCE:
        fingers = _before_camera(rng, world, aspect)
        if _reaches_in(glance, fingers, fingers):
            held = [i + 1 for i, other in enumerate(world.objects) if _touches(fingers, other)]
            return replace(world, background=(*world.background, fingers), held=tuple(held))
    inner = np.zeros_like(glance.border)
    margin = min(inner.shape) // (20 if rng.random() < 0.3 else 6)
    inner[margin : len(inner) - margin, margin : inner.shape[1] - margin] = True
    goods = glance.goods & inner
    bare = glance.bare & inner
    for attempt in range(_TRIES if (goods | bare).any() else 0):
        if attempt % 5 == 0:
            pose = str(rng.choice(list(_POSES), p=list(_POSES.values())))
            on_goods = goods.any() and (pose in ("touch", "claw", "grip") or not bare.any())
            pose = pose if on_goods or pose not in ("touch", "claw", "grip") else "flat"
        pixel = tuple(rng.choice(np.argwhere(goods if on_goods else bare)))
        spot, thing, objects = glance.points[pixel], None, world.objects
        if pose == "carry":
            thing = make_object(rng, str(rng.choice(["can", "can", "bottle", "mug", "box", "fruit"])), upright=True)
            thing = thing.moved(yaw=rng.uniform(0, 7)).resting(spot, spot[2] + rng.uniform(0.01, 0.12))
            objects = (*objects, thing)
        elif pose in ("claw", "grip"):
            thing = objects[glance.labels[pixel] - 1]
        inward = glance.points[len(inner) // 2, inner.shape[1] // 2] - spot
        yaw = math.atan2(inward[1], inward[0]) + rng.normal(0, 0.7 if rng.random() < 0.7 else 3)
        tool, rest = (_hand if arm == "hand" else _robot)(rng, pose, spot, thing, yaw)
        body = Body(arm, [*tool, *rest], role="arm")
        if _reaches_in(glance, Body(arm, tool), body):
            held = [i + 1 for i, other in enumerate(objects) if other is thing or _touches(body, other)]
            return replace(world, objects=objects, background=(*world.background, body), held=tuple(held))
    return world


def with_long_goods(rng: Rng, world: World, aspect: float) -> World:
    """The world with something long that lies on the support across the image's border, if there is room."""
    glance = Glance.at(world, aspect)
    bare, body = glance.bare, make_ware(rng, "rod")
    spots = glance.points[bare & glance.border & (glance.depth < 2)]
    for _ in range(8 * (len(spots) > 0)):
        spot = rng.choice(spots)
        laid = body.moved(yaw=math.atan2(spot[1], spot[0]) + rng.normal(0, 0.5)).resting(spot, world.levels[0])
        covered = glance.depth_of(laid) > 0
        if covered.sum() > 15 and bare[covered].mean() > 0.97:
            return replace(world, objects=(*world.objects, laid))
    return world


def _hand(rng: Rng, pose: str, spot: Array, thing: Body | None, yaw: float) -> tuple[list[Part], list[Part]]:
    """A hand in this pose at a spot or on a thing, and its arm."""
    skin = limbs.skin(rng)
    glove = skin if rng.random() < 0.75 else black(rng) if rng.random() < 0.15 else plain(rng, color(rng) ** 0.6)
    curls, opposed = rng.uniform(0, 0.5 if rng.random() < 0.85 else 1.3) + rng.uniform(0, 0.1, 4), rng.uniform(0, 0.8)
    pitch, roll, rise = rng.uniform(0, 0.7), rng.normal(0, 0.4), rng.uniform(0.1, 0.9)
    if pose == "flat":
        curls, opposed = curls * rng.choice([0.1, 0.1, 0.7]), rng.uniform(0, 0.2)
        pitch, roll, rise = rng.uniform(0, 0.1), rng.normal(0, 0.06), log_uniform(rng, 0.05, 0.7)
    elif pose == "point" or (pose == "touch" and rng.random() < 0.4):
        curls, opposed = np.array([0.1, 1.15, 1.2, 1.2]), 1.0
        pitch = rng.uniform(0.45, 0.9)
    elif thing is not None:
        curls, opposed = rng.uniform(0.4, 0.65) + rng.uniform(0, 0.08, 4), rng.uniform(0.9, 1.5)
    parts, mirror, scale = limbs.hand(rng, glove, curls, opposed), rng.choice([-1, 1]), rng.uniform(0.85, 1.12)
    parts = [replace(part, vertices=part.vertices * (1, mirror, 1) * scale) for part in parts]
    if thing is not None and pose != "claw" and np.ptp(thing.mesh[0][:, 2]) > 0.05:
        rotation, rise = turn(z=yaw) @ turn(y=0.4 * pitch) @ turn(x=mirror * math.pi / 2), 0.7 * rise
        reach = ((thing.mesh[0] - thing.position) @ rotation[:, 2]).max()
        position = thing.position + rotation @ (-0.035, 0, reach + 0.012)
        position[2] = max(position[2], thing.mesh[0][:, 2].min() + 0.045)
    elif thing is not None:
        rotation = turn(z=yaw) @ turn(y=0.6 * pitch)
        position = np.append(thing.position[:2], thing.mesh[0][:, 2].max()) + rotation @ (-0.05, 0, 0.03)
    else:
        rotation = turn(z=yaw) @ turn(y=pitch) @ turn(x=roll)
        vertices = np.concatenate([part.vertices for part in parts]) @ rotation.T
        lowest = vertices[vertices[:, 2].argmin()] * (_UP if pose == "flat" else 1)
        position = spot - lowest + _UP * log_uniform(rng, 0.02, 0.2) * (pose == "hover")
    way = _rising(yaw + math.pi + rng.normal(0, 0.2), rise)
    onward = _rising(yaw + math.pi + rng.normal(0, 0.4), rng.uniform(0.1, 0.9))
    arm = limbs.human_arm(rng, skin, position + rotation @ limbs.WRIST, way, onward)
    return [part.at(position, rotation) for part in parts], arm


def _robot(rng: Rng, pose: str, spot: Array, thing: Body | None, yaw: float) -> tuple[list[Part], list[Part]]:
    """A gripper over a spot or on a thing, and its arm."""
    pitch = rng.triangular(0.2, 1.5, math.pi / 2)
    rotation, opening = turn(z=yaw) @ turn(y=pitch), rng.uniform(0.01, 0.09) * (rng.random() < 0.75)
    tip = spot + _UP * (0 if pose == "touch" else log_uniform(rng, 0.015, 0.2))
    if thing is not None:
        width = np.ptp(thing.mesh[0] @ rotation[:, 1])
        opening = width * (width < 0.12)
        tip = np.append(thing.position[:2], thing.mesh[0][:, 2].max() - 0.025 * (opening > 0))
    parts, flange = limbs.gripper(rng, opening)
    onward = _rising(yaw + math.pi + rng.normal(0, 0.4), rng.uniform(-0.1, 0.6))
    arm = limbs.robot_arm(rng, tip + rotation @ flange, -rotation[:, 0], onward)
    return [part.at(tip, rotation) for part in parts], arm


def _before_camera(rng: Rng, world: World, aspect: float) -> Body:
    """The gripper of the wrist that bears the camera, with its fingers over the image's lower border."""
    parts, _ = limbs.gripper(rng, rng.uniform(0.02, 0.12))
    tip = np.array([rng.normal(0, 0.05), rng.uniform(0.3, 0.85) * math.tan(world.field_of_view / 2) / aspect, 1])
    rotation = turn(x=rng.uniform(0.1, 0.6)) @ np.array([(0, 1, 0), (0, 0, 1), (1, 0, 0)])
    position = world.pose[:3, :3] @ tip * rng.uniform(0.2, 0.3) + world.pose[:3, 3]
    return Body("robot", parts, position, world.pose[:3, :3] @ rotation, role="arm")


def _rising(azimuth: float, elevation: float) -> Array:
    return heading(azimuth, math.cos(elevation)) + math.sin(elevation) * _UP


def _reaches_in(glance: Glance, tool: Body, arm: Body) -> bool:
    """Whether the arm crosses the border, shows its hand, passes through little, and leaves the scene in view."""
    depth = glance.depth_of(arm)
    covered = depth > 0
    seen = covered & ((depth < glance.depth) | (glance.depth == 0))
    if not (seen & glance.border).any() or seen.mean() > 0.3 or seen.sum() < 0.85 * covered.sum():
        return False
    hand = glance.depth_of(tool)
    return bool(depth[seen].min() > _NEAREST and (seen & (hand == depth)).sum() > max(0.4 * (hand > 0).sum(), 4))


def _touches(arm: Body, thing: Body) -> bool:
    low, high = thing.mesh[0].min(axis=0) - _TOUCH, thing.mesh[0].max(axis=0) + _TOUCH
    near = arm.mesh[0][((arm.mesh[0] > low) & (arm.mesh[0] < high)).all(axis=1)]
    if not len(near):
        return False
    points = thing.surface(2000)
    squares = (near**2).sum(axis=1)[:, None] - 2 * near @ points.T + (points**2).sum(axis=1)
    return bool(squares.min() < _TOUCH**2)
