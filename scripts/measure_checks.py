"""How often the checks refuse sound and faulty frames: `python -m scripts.measure_checks FOLDER --simulated N`."""

import argparse
import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from gestalt_perception import Camera, Frame, Params, read_frame
from gestalt_perception.checks import find_problem
from gestalt_perception.geometry.cloud import make_cloud
from gestalt_perception.geometry.projection import pixel_rays
from gestalt_perception.io.registration import register
from gestalt_perception.simulation import simulate
from gestalt_perception.types import Array


def warped(image: Array, camera: Camera, zoom: float = 1, shift: float = 0, degrees: float = 0) -> Array:
    """The image turned and scaled about the principal point, and shifted by a share of its width."""
    matrix = cv2.getRotationMatrix2D((camera.cx, camera.cy), degrees, zoom)
    matrix[0, 2] += shift * image.shape[1]
    return cv2.warpAffine(image, matrix, image.shape[1::-1], flags=cv2.INTER_LINEAR if image.ndim > 2 else 0)


def sound_variants(frame: Frame, rng: np.random.Generator) -> Iterator[tuple[str, Frame]]:
    """Frames that no check may refuse."""
    color, depth, camera, (height, width) = frame.color, frame.depth, frame.camera, frame.depth.shape
    yield "grey", Frame(cv2.cvtColor(color, cv2.COLOR_RGB2GRAY), depth, camera)
    yield "black", Frame(0 * color, depth, camera)
    for _ in range(3):
        size = rng.uniform(0.5, 0.75, 2) * (width, height)
        corner = ((camera.cx, camera.cy) - size * rng.uniform(0.355, 0.645, 2)).clip(0, (width, height) - size)
        (left, top), (right, bottom) = corner.astype(int), (corner + size).astype(int)
        moved = replace(camera, cx=camera.cx - left, cy=camera.cy - top)
        yield "cropped", Frame(color[top:bottom, left:right], depth[top:bottom, left:right], moved)
    upright = Camera(camera.fy, camera.fx, camera.cy, width - 1 - camera.cx)
    yield "rolled", Frame(np.rot90(color), np.rot90(depth), upright)
    for degrees in (180, rng.uniform(10, 350)):
        yield "rolled", Frame(warped(color, camera, degrees=degrees), warped(depth, camera, degrees=degrees), camera)
    blobs = cv2.resize(rng.random((height // 16, width // 16)), (width, height), interpolation=cv2.INTER_CUBIC)
    yield "holed", Frame(color, depth * (blobs > 0.3), camera)
    yield "holed", Frame(color, depth * (rng.random(depth.shape) > 0.4), camera)


def faulty_variants(frame: Frame) -> Iterator[tuple[str, Frame]]:
    """Frames that a check should refuse."""
    color, depth, camera = frame.color, frame.depth, frame.camera
    rays = pixel_rays(camera, depth.shape[1], depth.shape[0])
    yield "intrinsics of half the size", Frame(color, depth, camera.scaled(0.5, 0.5))
    yield "depth of a wider lens", Frame(color, warped(depth, camera, 0.63), camera)
    yield "depth 10% larger and 2% aside", Frame(color, warped(depth, camera, 1.1, 0.02), camera)
    yield "flipped rows", Frame(color, depth[::-1], camera)
    yield "flipped columns", Frame(color, depth[:, ::-1], camera)
    yield "steps of 0.1 mm", Frame(color, 10 * depth * (depth < 6.5), camera)
    yield "ray length", Frame(color, depth * np.sqrt(1 + (rays**2).sum(axis=0)), camera)


def main() -> None:
    """Print the share that is refused of each kind, each sound frame that is, and the times."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="is searched for frame folders")
    parser.add_argument("--simulated", type=int, default=0)
    parser.add_argument("--seed", type=int, default=0)
    args, params = parser.parse_args(), Params()
    rng, refused, times = np.random.default_rng(args.seed), defaultdict(list), defaultdict(list)

    def check(kind: str, frame: Frame, sound: object = None) -> None:
        cloud, start = make_cloud(frame, params.workspace), time.thread_time()
        problem = find_problem(cloud, params.checks, params.workspace)
        times[f"checks, {kind}"].append(time.thread_time() - start)
        refused[kind].append(bool(problem))
        if problem and sound:
            print(f"wrongly refused: {sound}, {kind}: {problem}")

    for file in sorted(args.folder.rglob("camera.json")):
        check("as recorded", frame := read_frame(file.parent), file.parent)
        for kind, variant in sound_variants(frame, rng):
            check(kind, variant, file.parent)
        for kind, variant in faulty_variants(frame):
            check(kind, variant)
        if frame.depth.shape == (480, 640):
            start = time.process_time()
            register(frame.depth, frame.camera, np.eye(4), frame.camera, (640, 480))
            times["registration at VGA"].append(time.process_time() - start)
    for seed in range(10**6 + 10**4 * args.seed, 10**6 + 10**4 * args.seed + args.simulated):
        check("simulated", simulate(seed, (320, 240)).frame, f"seed {seed}")
    for kind, verdicts in refused.items():
        print(f"{kind}: {sum(verdicts)} of {len(verdicts)} refused")
    for name in ("checks, as recorded", "registration at VGA"):
        milliseconds = 1000 * np.array(times[name][1:])  # the first loads the kernels
        median, high = np.quantile(milliseconds, (0.5, 0.95))
        print(f"{name}: median {median:.2f} ms, mean {milliseconds.mean():.2f}, 95th percentile {high:.2f}")


if __name__ == "__main__":
    main()
