"""Training frames: simulated ones, and labelled ones varied as another camera would see them. They are kept on disk."""

import hashlib
from collections.abc import Callable, Sequence
from functools import partial
from itertools import cycle
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from gestalt_perception import simulation
from gestalt_perception.geometry.cloud import make_cloud, shrink
from gestalt_perception.kernels.jit import f32
from gestalt_perception.params import WorkspaceParams
from gestalt_perception.support.planes import find_planes
from gestalt_perception.training.learning import Progress
from gestalt_perception.types import Array, Camera, Cloud, Frame

_SIZES = ((640, 480),) * 11 + ((848, 480),) * 3 + ((320, 240),) * 2 + ((640, 480), (640, 480), (640, 480), (160, 120))
_ARM_EVERY = 7  # scenes, beside those that have an arm by chance
_REAL_SHARE = 0.2
_JPEG = (cv2.IMWRITE_JPEG_QUALITY, 96)


class Sample(NamedTuple):
    """A frame and its truth. All but the colour and its camera are at working resolution."""

    color: Array
    depth: Array
    camera: Camera
    labels: Array  # objects from 1
    parts: Array  # every thing, background too, under a number of its own
    arms: Array  # 1 on an arm, and 2 on what it holds or touches
    supports: Array  # (k, 4)

    def cloud(self) -> Cloud:
        return make_cloud(Frame(self.color, self.depth, self.camera), WorkspaceParams())


Source = Callable[[], Sample]


def simulated_samples(count: int, folder: Path, progress: Progress) -> list[Source]:
    """The first `count` scenes. Those that this simulator has not yet left in `folder` are made, on all cores."""
    from joblib import Parallel, delayed

    sources = (*sorted(Path(simulation.__file__).parent.glob("*.py")), Path(__file__))
    folder = folder.absolute() / hashlib.sha256(b"".join(file.read_bytes() for file in sources)).hexdigest()[:12]
    folder.mkdir(parents=True, exist_ok=True)
    paths = [folder / f"{seed}.npz" for seed in range(count)]
    if jobs := [delayed(_simulate)(seed, path) for seed, path in enumerate(paths) if not path.exists()]:
        Parallel(n_jobs=-1)(iter(progress(jobs, "simulating scenes")))
    return [partial(_load, path) for path in paths]


def varied_samples(labelled: Sequence[tuple[Frame, Array]], scenes: int) -> list[Source]:
    """As many variations of labelled frames as go with that many simulated scenes."""
    seeds = range(max(round(_REAL_SHARE * scenes), len(labelled)) if labelled else 0)
    return [partial(varied_sample, *pair, seed) for seed, pair in zip(seeds, cycle(labelled), strict=False)]


def _simulate(seed: int, path: Path) -> None:
    shot = simulation.simulate(seed, _SIZES[seed % len(_SIZES)], arm=True if seed % _ARM_EVERY == 0 else None)
    arms = shot.arms + 2 * np.isin(shot.labels, shot.held)
    color, depth, camera, *truth, supports = _shrunk(shot.frame, shot.labels, shot.parts, arms, shot.supports)
    images = [cv2.imencode(".png", image.astype(np.uint16))[1] for image in truth]
    intrinsics, draft = np.array([camera.fx, camera.fy, camera.cx, camera.cy]), path.with_suffix(".draft.npz")
    np.savez(draft, cv2.imencode(".jpg", color, _JPEG)[1], depth, intrinsics, supports, *images)
    draft.replace(path)


def _load(path: Path) -> Sample:
    with np.load(path) as file:
        color, depth, intrinsics, supports, *images = (file[name] for name in file.files)
    color, labels, parts, arms = (np.asarray(cv2.imdecode(image, cv2.IMREAD_UNCHANGED)) for image in (color, *images))
    return Sample(color, depth, Camera(*intrinsics), labels, parts, arms, supports)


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
    sample = _shrunk(varied, labels, labels, np.zeros(labels.shape, bool), np.zeros((0, 4)))
    return sample._replace(supports=_plane_under_objects(sample))


def _shrunk(frame: Frame, labels: Array, parts: Array, arms: Array, supports: Array) -> Sample:
    depth = shrink(frame)[1]
    labels, parts, arms = (
        cv2.resize(image.astype(np.uint16), depth.shape[::-1], interpolation=cv2.INTER_NEAREST)
        for image in (labels, parts, arms)
    )
    return Sample(frame.color, depth, frame.camera, labels, parts, arms, supports)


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
