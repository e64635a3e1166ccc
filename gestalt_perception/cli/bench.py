"""`gestalt bench`: time and memory of every stage and interface."""

import argparse
import math
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from importlib.util import find_spec
from pathlib import Path

from gestalt_perception import Frame, Pipeline, read_frame
from gestalt_perception.cli.console import print_table, say
from gestalt_perception.cli.options import positive
from gestalt_perception.evaluation.labelled import unseen_scene
from gestalt_perception.evaluation.timing import Timing, time_calls, time_commands, time_stages, time_tracking
from gestalt_perception.io.frames import list_frames
from gestalt_perception.ros import require_ros
from gestalt_perception.simulation import World, demo_world, look_at, plain_box, render, table_world

_PARTS = ("stages", "scaling", "commands", "nodes")
_SIZES = ((320, 240), (640, 480), (1280, 720), (1920, 1080))
_COUNTS = (0, 4, 12, 40)
_GRIDS = ((8, 5), (25, 16))


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the command's options."""
    parser.add_argument("frames", nargs="*", type=Path, metavar="FRAMES", help="frame folders to time as well")
    parser.add_argument("--only", nargs="+", choices=_PARTS, help="these parts; by default all that can run here")
    parser.add_argument("--repeats", type=positive(int), default=10, help="passes over each set of frames")


def run(args: argparse.Namespace) -> None:
    """Print one table for each part."""
    has_ros = find_spec("rclpy") is not None
    parts, pipeline = args.only or _PARTS[: 3 + has_ros], Pipeline()
    if "nodes" in parts:
        require_ros()
        from gestalt_perception.ros.bench import bench_nodes  # first, as importing rclpy may start Python anew
    if "stages" in parts:
        for path in args.frames:
            _print(str(path), time_stages(pipeline, [read_frame(f) for f in list_frames(path)], args.repeats))
        rooms = [unseen_scene(number).frame for number in range(2 * args.repeats)]
        _print("simulated rooms, 640x480", time_stages(pipeline, rooms, args.repeats))
    if "scaling" in parts:
        _print("one stream of a simulated table", _scaling(pipeline, args.repeats))
    if "commands" in parts:
        with tempfile.TemporaryDirectory() as scratch:
            _print("commands, 640x480", time_commands(_stream(None), 1 + 10 * args.repeats, Path(scratch)))
    if "nodes" in parts:
        say("Starting the nodes and a camera")
        header = ["nodes", "camera Hz", "answered %", "delay ms", "99% ms", "CPU ms", "× library", "peak MB", "idle %"]
        rows = [
            [name, *(f"{value:.1f}" for value in (f.camera_hz, 100 * f.answered, *f[2:-1], 100 * f.idle_cpu))]
            for name, f in bench_nodes(args.repeats, _with_target(pipeline, args.frames)).items()
        ]
        print_table([header, *rows])


def _with_target(pipeline: Pipeline, paths: list[Path]) -> list[Path]:
    """Of each path's frames that give a pose to time, the middle one."""
    found = [[each for each in list_frames(path) if pipeline.process(read_frame(each)).target] for path in paths]
    return [folders[len(folders) // 2] for folders in found if folders]


def _stream(count: int | None, size: tuple[int, int] = (640, 480)) -> list[Frame]:
    world = demo_world(count)
    return [render(world, size, seed=seed, sensor="structured_light").frame for seed in range(10)]


def _scaling(pipeline: Pipeline, repeats: int) -> Iterator[tuple[str, Timing]]:
    def process(frames: Sequence[Frame]) -> Timing:
        return time_calls([partial(pipeline.process, frame) for frame in frames], repeats)

    for width, height in _SIZES:
        yield f"{width}x{height}, 8 objects", process(_stream(None, (width, height)))
    for count in _COUNTS:
        frames = _stream(count)
        yield f"640x480, {count} objects", process(frames)
        yield "  Tracker.update", time_tracking(pipeline, frames, repeats)
    for columns, rows in _GRIDS:
        frame = render(_small_parts(columns, rows), (1280, 720), sensor="clean").frame
        yield f"1280x720, {columns * rows} small parts, {len(pipeline.process(frame).objects)} listed", process([frame])


def _small_parts(columns: int, rows: int) -> World:
    spots = [
        (0.04 * (x - columns / 2 + 0.5), 0.037 * (y - rows / 2 + 0.5), 0) for x in range(columns) for y in range(rows)
    ]
    parts = [plain_box((0.022, 0.016, 0.012), spot, (0.1 * (k % 7), 0.25, 0.6), k) for k, spot in enumerate(spots)]
    return replace(table_world(parts), pose=look_at((0, -0.1, 1.05), (0, 0, 0)))


def _print(title: str, timings: Iterable[tuple[str, Timing]]) -> None:
    rows = [[name, *("" if math.isnan(value) else f"{value:.1f}" for value in timing)] for name, timing in timings]
    print_table([[title, "median ms", "99% ms", "peak MB"], *rows])
