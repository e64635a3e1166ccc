"""Seeded RGB-D scenes with their ground truth, for training, tests and the demo."""

from gestalt_perception.simulation.layouts import SETTINGS, demo_world, random_world, table_world
from gestalt_perception.simulation.objects import plain_box
from gestalt_perception.simulation.rendering import Shot, render
from gestalt_perception.simulation.scenes import KINDS, simulate
from gestalt_perception.simulation.sensors import SENSORS
from gestalt_perception.simulation.world import Body, World, look_at

__all__ = [
    "KINDS",
    "SENSORS",
    "SETTINGS",
    "Body",
    "Shot",
    "World",
    "demo_world",
    "look_at",
    "plain_box",
    "random_world",
    "render",
    "simulate",
    "table_world",
]
