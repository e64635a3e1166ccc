"""Time and memory of the library's calls and of the commands."""

import os
import subprocess
import sys
import time
import tracemalloc
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gestalt_perception.attention import image_saliency
from gestalt_perception.curves import group_curves
from gestalt_perception.io.bags.writer import write_camera_bag
from gestalt_perception.io.frames import list_frames, read_frame, write_frame
from gestalt_perception.io.sources import ReadOptions, bag_inputs, open_bag
from gestalt_perception.pipeline import Pipeline
from gestalt_perception.tracker import Tracker
from gestalt_perception.types import Frame, InputError

Call = Callable[[], object]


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
    interfaces: dict[str, Sequence[Call]] = {
        "Pipeline.process": [partial(pipeline.process, frame) for frame in frames],
        "  prepare": [partial(pipeline.prepare, frame) for frame in frames],
        "  find_support": [partial(pipeline.find_support, r.cloud) for r in results],
        "  attend": [partial(pipeline.attend, r.cloud, r.support) for r in results],
        "  describe": [partial(pipeline.describe, r.cloud, r.support) for r in results],
        "  segment": [
            partial(pipeline.segment, r.cloud, pipeline.describe(r.cloud, r.support), r.fixations) for r in results
        ],
        "  evaluate": [
            partial(pipeline.evaluate, r.cloud, r.support, r.fixations, r.superpixels, r.candidates) for r in results
        ],
        "rate_masks, 5 masks": [partial(pipeline.rate_masks, *pair) for pair in zip(frames, masks, strict=True)],
        "image_saliency": [partial(image_saliency, frame.color) for frame in frames],
        "group_curves": [partial(group_curves, frame.color) for frame in frames],
    }
    for name, calls in interfaces.items():
        yield name, time_calls(calls, repeats)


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
