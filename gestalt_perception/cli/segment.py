"""`gestalt segment`: the objects in frames, point clouds and bags."""

import argparse
import math
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from itertools import groupby
from pathlib import Path

from gestalt_perception.cli.console import Failures, progress, say
from gestalt_perception.cli.options import add_parameter_options, add_topic_options, check_outputs, parameters, positive
from gestalt_perception.cli.outputs import Outputs, add_output_options
from gestalt_perception.cli.ranking import ranking
from gestalt_perception.io.bags.recording import is_bag
from gestalt_perception.io.cameras import read_calibration
from gestalt_perception.io.messages.pairing import MAX_SKEW
from gestalt_perception.io.sources import (
    Input,
    ReadOptions,
    bag_inputs,
    find_sources,
    open_bag,
    read_input,
    source_name,
)
from gestalt_perception.params import Params
from gestalt_perception.pipeline import Pipeline
from gestalt_perception.tracker import Tracker
from gestalt_perception.types import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the options."""
    add = parser.add_argument
    add("inputs", type=Path, nargs="+", metavar="INPUT", help="frame folder, point cloud, bag, or a folder of them")
    add("--depth", type=Path, metavar="FILE", help="the depth image, where INPUT is one colour image")
    add("--camera", metavar="FILE|FX,FY,CX,CY", help="intrinsics, in place of those of the input")
    add(
        "--depth-unit", type=positive(float), metavar="METRES", help="one depth step (0.001 for integers, 1 for floats)"
    )
    add("--sequence", action="store_true", help="track the objects through the frames, as is always done in a bag")
    add("--at", type=_pixel, metavar="U,V", help="make the object at this pixel the target")
    add(
        "--max-skew",
        type=positive(float),
        default=MAX_SKEW,
        metavar="S",
        help="most time from colour to depth in a bag",
    )
    add_output_options(parser)
    add_topic_options(parser)
    add_parameter_options(parser, Params())


def run(args: argparse.Namespace) -> int:
    """Segment every frame. One that cannot be read is reported, and the rest go on."""
    pipeline = Pipeline(parameters(args, Params()))
    camera = read_calibration(args.camera) if args.camera else None
    topics = (args.color_topic, args.depth_topic, args.info_topic)
    options = ReadOptions(args.depth, camera, args.depth_unit, *topics, args.max_skew)
    sources = [source for path in args.inputs for source in find_sources(path)]
    _check_files(sources, args)

    failures = Failures()
    with ExitStack() as stack:
        outputs = Outputs(args, pipeline, stack)
        for inputs, is_sequence in _runs(sources, options, args.sequence, failures):
            tracker, at = Tracker(pipeline) if is_sequence else None, args.at
            uses_open3d = args.clouds or args.view  # its errors are read from standard output, one thread at a time
            for source in inputs if uses_open3d else _read_ahead(inputs):
                result = pipeline.process(source.frame, at)
                if tracker:  # which keeps the object that was pointed at as the target, wherever it moves
                    result, at = tracker.update(source.frame, result), None
                outputs.write(source, result)
    if outputs.count == 1:
        print(ranking(result))
    if outputs.count:
        print(f"Wrote {outputs.count} frame{'s' * (outputs.count > 1)} to {args.out}.")
    return failures.status


def _runs(
    sources: list[Path], options: ReadOptions, sequence: bool, failures: Failures
) -> Iterator[tuple[Iterator[Input], bool]]:
    """The frames of each bag and of each stretch of other sources, and whether they are a sequence."""
    for are_bags, paths in groupby(sources, is_bag):
        if are_bags:
            yield from ((_from_bag(path, options, failures), True) for path in paths)
        else:
            yield _from_files(list(paths), options, failures), sequence


def _read_ahead(inputs: Iterator[Input]) -> Iterator[Input]:
    """The same frames, each decoded on another core while the one before is segmented."""
    with ThreadPoolExecutor(1) as reader:
        coming = reader.submit(next, inputs, None)
        while source := coming.result():
            coming = reader.submit(next, inputs, None)
            yield source


def _from_files(paths: list[Path], options: ReadOptions, failures: Failures) -> Iterator[Input]:
    for path in progress(paths, "segment"):
        with failures:
            yield read_input(path, options)


def _from_bag(path: Path, options: ReadOptions, failures: Failures) -> Iterator[Input]:
    with failures, open_bag(path, options) as bag:
        read = 0
        for load in progress(bag_inputs(bag), path.name, bag.count):
            with failures:
                yield load()
                read += 1
        if read:
            lost = f", {bag.count - read} of them left out as unreadable or without a partner" * (read < bag.count)
            say(f"{path}: {bag.count} frames on {' and '.join(bag.topics[:2])}{lost}")


def _check_files(sources: list[Path], args: argparse.Namespace) -> None:
    if args.depth and len(sources) > 1:
        raise InputError("--depth goes with one colour image: put several frames in frame folders")
    inputs = [Path(file) for file in (*sources, args.depth, args.camera) if file]
    stems = [source_name(source) + "_000000" * is_bag(source) for source in sources]
    check_outputs(inputs, [args.out / f"{stem}{suffix}" for stem in stems for suffix in (".png", ".json")])


def _pixel(text: str) -> tuple[float, float]:
    try:
        u, v = map(float, text.split(","))
    except ValueError:
        u = v = math.nan
    if not math.isfinite(u + v):
        raise argparse.ArgumentTypeError(f"give a pixel as U,V, not {text!r}")
    return u, v
