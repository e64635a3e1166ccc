"""Training frames at working resolution: simulated ones, and labelled ones varied as another camera would see them."""

from collections.abc import Sequence
from itertools import cycle
from typing import NamedTuple

import cv2
import numpy as np

from gestalt_perception.evaluation.cameras import punch_holes
from gestalt_perception.geometry.cloud import make_cloud, shrink
from gestalt_perception.kernels.jit import f32
from gestalt_perception.params import WorkspaceParams
from gestalt_perception.simulation import simulate
from gestalt_perception.support.planes import find_planes
from gestalt_perception.training.learning import Progress
from gestalt_perception.types import Array, Camera, Cloud, Frame

_SIZES = ((640, 480),) * 8 + ((848, 480),) * 5 + ((320, 240),) * 2 + ((160, 120),)
_REAL_SHARE = 0.2
_GREY_SHARE, _BLANK_SHARE = 0.09, 0.06
_HOLES_SHARE, _DARK_SHARE, _SHORT_SHARE, _WARPED_SHARE = 0.12, 0.17, 0.12, 0.25


class Sample(NamedTuple):
    """A frame and its truth."""

    color: Array
    depth: Array
    camera: Camera
    labels: Array  # objects from 1
    parts: Array  # every thing, background too, under a number of its own
    supports: Array  # (k, 4)

    def cloud(self) -> Cloud:
        return make_cloud(Frame(self.color, self.depth, self.camera), WorkspaceParams())


def make_samples(scenes: int, labelled: Sequence[tuple[Frame, Array]], progress: Progress) -> list[Sample]:
    """Simulated scenes, made on all cores, and a fifth as many variations of the labelled frames."""
    from joblib import Parallel, delayed

    jobs = [delayed(simulated_sample)(seed) for seed in range(scenes)]
    samples = Parallel(n_jobs=-1)(iter(progress(jobs, "simulating scenes")))
    seeds = range(max(round(_REAL_SHARE * scenes), len(labelled)) if labelled else 0)
    for seed, (frame, labels) in zip(progress(seeds, "varying frames"), cycle(labelled), strict=False):
        samples.append(varied_sample(frame, labels, seed))
    return samples


def simulated_sample(seed: int) -> Sample:
    """One random scene."""
    shot = simulate(seed, _SIZES[seed % len(_SIZES)])
    return _degraded(_shrunk(shot.frame, shot.labels, shot.parts, shot.supports), np.random.default_rng(seed))


def varied_sample(frame: Frame, labels: Array, seed: int) -> Sample:
    """A labelled frame mirrored, rolled, zoomed, scaled in space, recoloured and made noisier, each by chance."""
    rng = np.random.default_rng(seed)
    camera, (height, width) = frame.camera, labels.shape
    roll = rng.uniform(0, 360) if rng.random() < 0.25 else rng.normal(0, 6)
    zoom, mirror = rng.uniform(0.8, 1.25), rng.choice((-1, 1))
    linear = cv2.getRotationMatrix2D((0, 0), roll, zoom)[:, :2] * (mirror, 1)
    centre = np.array((camera.cx, camera.cy))
    warp = np.column_stack([linear, centre - linear @ centre])
    color = cv2.warpAffine(frame.color, warp, (width, height), borderMode=cv2.BORDER_REPLICATE)
    depth, labels = (cv2.warpAffine(a, warp, (width, height), flags=cv2.INTER_NEAREST) for a in (frame.depth, labels))
    depth = depth * f32(rng.uniform(0.75, 1.25))
    if rng.random() < 0.3:
        ripple = cv2.resize(rng.standard_normal((height // 14, width // 14), np.float32), (width, height))
        depth += ripple * depth**2 * f32(rng.uniform(0, 0.003))
    channels = rng.permutation(3) if rng.random() < 0.5 else np.arange(3)
    color = cv2.transform(color, np.eye(3)[channels] * rng.uniform(0.7, 1.3) * rng.uniform(0.9, 1.1, 3))
    varied = Frame(color, depth, Camera(camera.fx * zoom, camera.fy * zoom, camera.cx, camera.cy))
    sample = _shrunk(varied, labels, labels, np.zeros((0, 4)))
    return _degraded(sample._replace(supports=_plane_under_objects(sample)), rng)


def _shrunk(frame: Frame, labels: Array, parts: Array, supports: Array) -> Sample:
    color, depth = shrink(frame)
    height, width = depth.shape
    camera = frame.camera.scaled(width / labels.shape[1], height / labels.shape[0])
    labels, parts = (cv2.resize(a, (width, height), interpolation=cv2.INTER_NEAREST) for a in (labels, parts))
    return Sample(color, depth, camera, labels, parts, supports)


def _degraded(sample: Sample, rng: np.random.Generator) -> Sample:
    color, depth, chance = sample.color, sample.depth, rng.random()
    if chance < _BLANK_SHARE:
        color = np.full_like(color, rng.integers(256))
    elif chance < _BLANK_SHARE + _GREY_SHARE:
        color = cv2.cvtColor(cv2.cvtColor(color, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
    if rng.random() < _HOLES_SHARE:
        depth = punch_holes(depth, rng.uniform(0.03, 0.25), int(rng.integers(2, 12)), rng)
    if rng.random() < _DARK_SHARE:  # whole surfaces of the background, the support too, that are dark or shiny
        lost = rng.random(sample.parts.max() + 1) < 0.35
        remnant = punch_holes(depth, rng.uniform(0.6, 1), int(rng.integers(4, 60)), rng)
        depth = np.where(lost[sample.parts] & (sample.labels == 0), remnant, depth)
    if rng.random() < _SHORT_SHARE and sample.labels.any():  # a sensor that sees little beyond the objects
        reach = sample.depth[sample.labels > 0].max() + rng.uniform(0.05, 0.5)
        depth = depth * (depth < reach)
    if rng.random() < _WARPED_SHARE:  # a lens that bends flat tables by up to a centimetre
        bend = cv2.resize(rng.standard_normal((4, 5), np.float32), depth.shape[::-1], interpolation=cv2.INTER_CUBIC)
        depth = depth * (1 + bend * f32(rng.uniform(0.001, 0.007)))
    return sample._replace(color=color, depth=depth)


def _plane_under_objects(sample: Sample) -> Array:
    """Labelled frames do not name their support: it is the plane of background that the objects come down to."""
    cloud = sample.cloud()
    found, objects = find_planes(cloud), cloud.points[:, (sample.labels > 0) & cloud.allowed].T
    background = cloud.points[:, (sample.labels == 0) & cloud.allowed].T
    for plane in found.planes if len(objects) else found.planes[:0]:
        lowest = np.quantile(objects @ plane[:3] + plane[3], 0.01)
        on_objects, on_background = (np.sum(np.abs(p @ plane[:3] + plane[3]) < 0.005) for p in (objects, background))
        if abs(lowest) < 0.025 and on_background > on_objects:
            return plane[None]
    return found.planes[: int(len(objects) == 0)]
