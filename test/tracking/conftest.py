from dataclasses import replace

import cv2
import numpy as np
import pytest

from gestalt_perception.params import Params
from gestalt_perception.pipeline import Pipeline, Stages
from gestalt_perception.simulation import render
from gestalt_perception.support.surface import follow_surface
from gestalt_perception.tracker import Tracker

TABLE = np.array([(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)])


class Film:
    """Feeds a tracker with rendered worlds, segmented and rated as the test dictates."""

    def __init__(self, sensor="structured_light", size=(320, 240), posed=False, **tracking):
        self.tracker = Tracker(Pipeline(Params().override({"tracking": tracking, "gripper.opening": 0.14})))
        self.sensor, self.size, self.posed, self.stamp, self.frames = sensor, size, posed, 0.0, 0

    def show(self, world, groups=None, goodness=None, at=None, wait=1 / 30):
        """`groups` lists the true objects of each segment, best first; `at` is a true object to ask for, or -1."""
        self.stamp, self.frames = self.stamp + wait, self.frames + 1
        self.shot = shot = render(world, self.size, seed=self.frames, sensor=self.sensor, stamp=self.stamp)
        groups = [[i] for i in range(len(world.objects))] if groups is None else groups
        table = np.zeros(len(world.objects) + 1, np.uint16)
        for label, group in enumerate(groups, 1):
            table[np.add(group, 1)] = label
        pixel = (
            None if at is None else (5, 200) if at < 0 else np.median(np.argwhere(shot.labels == at + 1), axis=0)[::-1]
        )
        frame = replace(shot.frame, pose=world.pose if self.posed else None)
        stages = Stages(self.tracker.pipeline, frame, pixel)
        outline, walls = np.float32((TABLE - world.pose[:3, 3]) @ world.pose[:3, :3]), np.zeros((0, 4, 3), np.float32)
        stages.support = follow_surface(stages.cloud, np.float32(shot.supports), (outline,), walls, 9.0, use_color=True)
        cloud, stages.candidates = stages.cloud, None
        labels = (
            cv2.resize(table[shot.labels], cloud.allowed.shape[::-1], interpolation=cv2.INTER_NEAREST) * cloud.allowed
        )
        rated, indices = stages.pipeline.rate(cloud, stages.support, stages.superpixels, labels, len(groups))
        goodness = np.array(goodness or np.linspace(0.95, 0.9, len(groups)))[indices]
        order = np.argsort(-goodness)
        labels = np.append(0, np.argsort(order) + 1).astype(np.uint16)[rated.labels]
        requested = cloud.sample(labels, stages.fixations.pixels[stages.fixations.requested]).max(initial=0)
        stages.segments = replace(rated, labels=labels, goodness=goodness[order], requested=int(requested))
        self.result = self.tracker.update(frame, stages.result)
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
