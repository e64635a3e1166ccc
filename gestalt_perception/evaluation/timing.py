"""Time and memory of the library's calls and of the commands."""

import os
import subprocess
import sys
import time
import tracemalloc
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gestalt_perception.attention import image_saliency
from gestalt_perception.curves import group_curves
from gestalt_perception.geometry.level import level_frame
from gestalt_perception.geometry.projection import pixel_rays
from gestalt_perception.io.bags.writer import write_camera_bag
from gestalt_perception.io.clouds import PointCloud
from gestalt_perception.io.frames import list_frames, read_frame, write_frame
from gestalt_perception.io.registration import register
from gestalt_perception.io.reprojection import Reprojector
from gestalt_perception.io.sources import ReadOptions, bag_inputs, open_bag
from gestalt_perception.pipeline import Pipeline, Stages
from gestalt_perception.tracker import Tracker
from gestalt_perception.types import Array, Frame, InputError, Result

Call = Callable[[], object]

_BASELINE = np.eye(4) + np.diag([0.015], 3)  # between a depth and a colour lens


class Timing(NamedTuple):
    """Memory is the most that a call allocates, or a command's peak resident size."""

    median_ms: float
    p99_ms: float
    peak_mb: float


def time_calls(calls: Sequence[Call], repeats: int) -> Timing:
    """Go through the calls `repeats` times, after one pass that is not timed."""
    times = [_milliseconds(call) for _ in range(repeats + 1) for call in calls][len(calls) :]
    tracemalloc.start()
    for call in calls:
        call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return Timing(float(np.median(times)), float(np.percentile(times, 99)), peak / 1e6)


def time_stages(pipeline: Pipeline, frames: Sequence[Frame], repeats: int) -> Iterator[tuple[str, Timing]]:
    """The whole pipeline, each of its stages, and the library's other calls."""
    results = [pipeline.process(frame) for frame in frames]
    masks = [result.labels == np.arange(1, 6)[:, None, None] for result in results]
    suction = Pipeline(pipeline.params.override({"gripper.model": "suction"}))
    clocks = [_time_each_stage(pipeline, frame) for _ in range(repeats) for frame in frames]
    yield "Pipeline.process", time_calls([partial(_labelled, pipeline, frame) for frame in frames], repeats)
    for stage in clocks[0]:
        times = [clock.get(stage, 0.0) for clock in clocks]
        yield f"  {stage}", Timing(float(np.median(times)), float(np.percentile(times, 99)), np.nan)
    interfaces: dict[str, Sequence[Call]] = {
        "with suction": [partial(_labelled, suction, frame) for frame in frames],
        "with a base frame": [partial(_labelled, pipeline, _posed(result)) for result in results],
        "with masks from outside": [partial(pipeline.process, r.cloud.frame, masks=r.labels) for r in results],
        "rate_masks, 5 masks": [partial(pipeline.rate_masks, *pair) for pair in zip(frames, masks, strict=True)],
        "registering depth": [
            partial(register, f.depth, f.camera, _BASELINE, f.camera, (f.depth.shape[1], f.depth.shape[0]))
            for f in frames
        ],
        "a cloud as a frame": [partial(Reprojector().reproject, _as_cloud(frame)) for frame in frames],
        "image_saliency": [partial(image_saliency, frame.color) for frame in frames],
        "group_curves": [partial(group_curves, frame.color) for frame in frames],
    }
    for name, calls in interfaces.items():
        yield name, time_calls(calls, repeats)


def _labelled(pipeline: Pipeline, frame: Frame) -> Array:
    return pipeline.process(frame).labels


def _time_each_stage(pipeline: Pipeline, frame: Frame) -> dict[str, float]:
    times = {}

    @contextmanager
    def clock(stage: str) -> Iterator[None]:
        start = time.perf_counter()
        yield
        times[stage] = 1000 * (time.perf_counter() - start)

    Stages(pipeline, frame, clock=clock).result  # noqa: B018
    return times


def _posed(result: Result) -> Frame:
    """The result's frame, with a base whose z is its support's normal."""
    pose = np.eye(4)
    pose[:3, :3] = level_frame(result.support.planes)
    return replace(result.cloud.frame, pose=pose)


def _as_cloud(frame: Frame) -> PointCloud:
    depth = np.where(frame.depth > 0, frame.depth, np.float32(np.nan))
    points = np.dstack([*(pixel_rays(frame.camera, *depth.shape[::-1]) * depth), depth])
    return PointCloud(points.reshape(-1, 3), frame.color.reshape(-1, 3), len(depth))


def time_tracking(pipeline: Pipeline, stream: Sequence[Frame], repeats: int) -> Timing:
    """`Tracker.update` alone, over the frames of one scene."""
    tracker, frames = Tracker(pipeline), [replace(frame, stamp=None) for frame in stream]
    return time_calls([partial(tracker.update, frame, pipeline.process(frame)) for frame in frames], repeats)


def time_commands(stream: Sequence[Frame], count: int, scratch: Path) -> Iterator[tuple[str, Timing]]:
    """Start-up; then, per frame, `gestalt segment` on `count` frames beside decoding and the pipeline alone."""
    frames = [stream[i % len(stream)] for i in range(count)]
    for i, frame in enumerate(frames):
        write_frame(scratch / "folder" / str(i), frame)
    write_camera_bag(scratch / "bag", frames)
    write_camera_bag(scratch / "short_bag", frames[:1])
    segment = ["-m", "gestalt_perception", "segment", "--out", str(scratch / "out")]
    yield "import", _time_process(["-c", "import gestalt_perception"])
    pipeline = Pipeline()
    for name, short, alone in (("folder", "folder/0", _folder_alone), ("bag", "short_bag", _bag_alone)):
        start, whole = (_time_process([*segment, str(scratch / path)]) for path in (short, name))
        yield f"gestalt segment, {name}: start to first result", start
        yield "  each further frame", Timing((whole.median_ms - start.median_ms) / (count - 1), np.nan, whole.peak_mb)
        total = time_calls([partial(alone, pipeline, scratch / name)], 3)
        yield "  decoding and the pipeline alone", Timing(total.median_ms / count, np.nan, total.peak_mb)


def _folder_alone(pipeline: Pipeline, path: Path) -> None:
    for folder in list_frames(path):
        pipeline.process(read_frame(folder))


def _bag_alone(pipeline: Pipeline, path: Path) -> None:
    with open_bag(path, ReadOptions()) as bag:
        for load in bag_inputs(bag):
            pipeline.process(load().frame)


def _milliseconds(call: Call) -> float:
    start = time.perf_counter()
    call()
    return 1000 * (time.perf_counter() - start)


def _time_process(arguments: list[str]) -> Timing:
    times, peak = [], 0.0
    for _ in range(3):
        start = time.perf_counter()
        with subprocess.Popen(
            [sys.executable, *arguments], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        ) as process:
            while os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT) is None:
                peak = max(peak, peak_megabytes(process.pid))
                time.sleep(0.01)
        if process.returncode:
            raise InputError(f"python {' '.join(arguments)} failed")
        times.append(1000 * (time.perf_counter() - start))
    return Timing(float(np.median(times)), np.nan, peak)


def peak_megabytes(pid: int) -> float:
    """The peak resident size of a process, from Linux's /proc; 0 once it has ended."""
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return sum(int(line.split()[1]) for line in lines if line.startswith("VmHWM:")) * 1024 / 1e6
