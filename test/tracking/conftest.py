from dataclasses import replace

import cv2
import numpy as np
import pytest

from gestalt_perception.geometry.borders import refine_labels
from gestalt_perception.geometry.cloud import make_cloud
from gestalt_perception.geometry.heights import lay_support
from gestalt_perception.manipulation import choose_target
from gestalt_perception.params import Params
from gestalt_perception.pipeline import Pipeline
from gestalt_perception.simulation import render
from gestalt_perception.tracker import Tracker
from gestalt_perception.types import Fixations, Result, Segments


class Film:
    """Feeds a tracker with rendered worlds, segmented as the test dictates."""

    def __init__(self, sensor="structured_light", size=(320, 240), **tracking):
        self.params = Params().override({"tracking": tracking})
        self.tracker = Tracker(Pipeline(self.params))
        self.sensor, self.size, self.stamp, self.frames = sensor, size, 0.0, 0

    def show(self, world, groups=None, goodness=None, at=None, wait=1 / 30):
        """`groups` lists the true objects of each segment, best first; `at` is a true object to ask for, or -1."""
        self.stamp, self.frames = self.stamp + wait, self.frames + 1
        self.shot = shot = render(world, self.size, seed=self.frames, sensor=self.sensor, stamp=self.stamp)
        groups = [[i] for i in range(len(world.objects))] if groups is None else groups
        table = np.zeros(len(world.objects) + 1, np.uint16)
        for label, group in enumerate(groups, 1):
            table[np.add(group, 1)] = label
        cloud = make_cloud(shot.frame, self.params.workspace)
        support = lay_support(cloud, shot.supports)
        labels = cv2.resize(table[shot.labels], cloud.allowed.shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT)
        goodness = np.array(goodness or np.linspace(0.9, 0.85, len(groups)))
        segments = Segments(labels * cloud.allowed, goodness, {"symmetry": goodness}, 0, goodness < 0)
        pixels = np.zeros((0, 2))
        if at is not None:
            segments = replace(segments, requested=int(table[at + 1]))
            pixels = np.median(np.argwhere(shot.labels == at + 1), axis=0)[None, ::-1]
        fixations = Fixations(pixels, None, None, None, np.ones(len(pixels), bool))
        labels, objects = choose_target(cloud, support, segments, self.params.gripper)
        self.raw = Result(labels, objects, None, cloud, support, fixations, None, None, refine_labels)
        self.result = self.tracker.update(shot.frame, self.raw)
        return self.result

    def ids(self):
        """The id that covers most of each true object, or None."""
        count = len(self.shot.world.objects)
        votes = [np.bincount(self.result.labels[self.shot.labels == i + 1], minlength=1) for i in range(count)]
        return [self.result.objects[each.argmax() - 1].id if each.argmax() else None for each in votes]

    def target(self):
        """The index of the true object that is the target."""
        return self.result.target and self.ids().index(self.result.target.id)

    def overlap(self, index):
        """Intersection over union of a true object with its best segment."""
        truth = (self.shot.labels == index + 1) & (self.shot.frame.depth > 0)
        found = (self.result.labels == np.bincount(self.result.labels[truth]).argmax()) & (self.shot.frame.depth > 0)
        return (truth & found).sum() / (truth | found).sum()


@pytest.fixture
def film():
    return Film
