"""`gestalt segment`: the objects in frames, point clouds and bags."""

import argparse
import math
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from itertools import groupby
from pathlib import Path

from gestalt_perception.cli.console import Failures, progress, say
from gestalt_perception.cli.options import (
    add_parameter_options,
    add_topic_options,
    parameter_files,
    parameters,
    positive,
)
from gestalt_perception.cli.outputs import Outputs, add_output_options, output_suffixes
from gestalt_perception.cli.overwriting import check_outputs, check_results
from gestalt_perception.cli.ranking import ranking
from gestalt_perception.io.bags.recording import is_bag
from gestalt_perception.io.cameras import read_calibration
from gestalt_perception.io.frames import frame_files
from gestalt_perception.io.images import read_label_image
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
from gestalt_perception.types import Array, InputError, Result
from gestalt_perception.types.rgb import BitDepth

_MASK_SUFFIXES = ".png", ".tif", ".tiff", ".npy"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the options."""
    add = parser.add_argument
    add("inputs", type=Path, nargs="+", metavar="INPUT", help="frame folder, point cloud, bag, or a folder of them")
    add("--depth", type=Path, metavar="FILE", help="the depth image, where INPUT is one colour image")
    add("--camera", metavar="FILE|FX,FY,CX,CY", help="intrinsics, in place of those of the input")
    add(
        "--depth-unit", type=positive(float), metavar="METRES", help="one depth step (0.001 for integers, 1 for floats)"
    )
    add("--masks", type=Path, metavar="DIR", help="take the objects from the label images DIR/<frame>.png")
    add("--sequence", action="store_true", help="track the objects through the frames, as is always done in a bag")
    add("--at", type=_pixel, metavar="U,V", help="make the object at this pixel the target")
    add("--max-skew", type=positive(float), metavar="S", help=f"most time from colour to depth in a bag ({MAX_SKEW})")
    add_output_options(parser)
    add_topic_options(parser)
    add_parameter_options(parser, Params())


def run(args: argparse.Namespace) -> int:
    """Segment every frame. One that cannot be read is reported, and the rest go on."""
    params = parameters(args, Params())
    pipeline, camera = Pipeline(params), read_calibration(args.camera) if args.camera else None
    names = "depth", "depth_unit", "color_topic", "depth_topic", "info_topic", "max_skew", "registered"
    given = {name: getattr(args, name) for name in names}
    options = ReadOptions(camera=camera, base_frame=params.base_frame, check_axes=params.checks.axes, **given)
    sources = [source for path in args.inputs for source in find_sources(path)]
    _check_files(sources, args, params)

    failures = Failures()
    with ExitStack() as stack:
        outputs = Outputs(args, pipeline, stack)
        for inputs, is_sequence in _runs(sources, options, args.sequence, failures):
            tracker, at = Tracker(pipeline) if is_sequence else None, args.at
            uses_open3d = args.clouds or args.view  # its errors are read from standard output, one thread at a time
            for source in inputs if uses_open3d else _read_ahead(inputs):
                masks = None
                with failures:
                    masks = _masks(args.masks, source) if args.masks else None
                if args.masks and masks is None:
                    continue
                result = pipeline.process(source.frame, at, masks)
                if tracker:  # which keeps the object that was pointed at as the target, wherever it moves
                    result, at = tracker.update(source.frame, result), at if result.problem else None
                outputs.write(source, result)
                _report_problem(source, result, failures)
    if outputs.count == 1:
        print(ranking(result))
    if outputs.count:
        print(f"Wrote {outputs.count} frame{'s' * (outputs.count > 1)} to {args.out}.")
    return failures.status


def _masks(folder: Path, source: Input) -> Array:
    files = [folder / f"{source.name}{suffix}" for suffix in _MASK_SUFFIXES] if folder.is_dir() else [folder]
    labels = read_label_image(file := next(filter(Path.exists, files), files[0]))
    if labels.shape != (shape := source.frame.depth.shape):
        raise InputError(f"{file} is {labels.shape[1]}x{labels.shape[0]}, but its frame is {shape[1]}x{shape[0]}")
    return labels


def _report_problem(source: Input, result: Result, failures: Failures) -> None:
    if result.problem:
        failures.report(result.problem, f"{source.name} has no target: ")
        # Cameras start with a few blank frames, and one on a wrist may look away from the workspace.
        looks_away = source.frame.pose is not None and not result.cloud.allowed.any()
        failures.count += bool(source.frame.depth.any()) and not looks_away


def _runs(
    sources: list[Path], options: ReadOptions, sequence: bool, failures: Failures
) -> Iterator[tuple[Iterator[Input], bool]]:
    """The frames of each bag and of each stretch of other sources, and whether they are a sequence."""
    for are_bags, paths in groupby(sources, is_bag):
        if are_bags:
            yield from ((_from_bag(path, options, failures), True) for path in paths)
        else:
            yield _from_files(list(paths), options, BitDepth() if sequence else None, failures), sequence


def _read_ahead(inputs: Iterator[Input]) -> Iterator[Input]:
    """The same frames, each decoded on another core while the one before is segmented."""
    with ThreadPoolExecutor(1) as reader:
        coming = reader.submit(next, inputs, None)
        while source := coming.result():
            coming = reader.submit(next, inputs, None)
            yield source


def _from_files(paths: list[Path], options: ReadOptions, bits: BitDepth | None, failures: Failures) -> Iterator[Input]:
    for path in progress(paths, "segment"):
        with failures:
            yield read_input(path, options, bits)


def _from_bag(path: Path, options: ReadOptions, failures: Failures) -> Iterator[Input]:
    with failures, open_bag(path, options) as bag:
        read = 0
        for load in progress(bag_inputs(bag), path.name, bag.count):
            with failures:
                yield load()
                read += 1
        if read:
            lost = f", {bag.count - read} of them left out as unreadable or without a partner" * (read < bag.count)
            say(f"{path}: {bag.count} frames on {' and '.join(filter(None, bag.topics[:2]))}{lost}")


def _check_files(sources: list[Path], args: argparse.Namespace, params: Params) -> None:
    if args.depth and len(sources) > 1:
        raise InputError("--depth goes with one colour image: put several frames in frame folders")
    if args.masks and not args.masks.is_dir() and (len(sources) > 1 or is_bag(sources[0])):
        raise InputError(f"--masks {args.masks} must be a folder, with a label image for each frame")
    inputs = [*sources, args.depth, args.camera, args.masks, *parameter_files(args, params)]
    inputs += [file for source in sources if source.is_dir() for file in frame_files(source)]
    inputs += args.masks.iterdir() if args.masks and args.masks.is_dir() else []
    stems, series = ([source_name(path) for path in sources if is_bag(path) == kind] for kind in (False, True))
    check_results(inputs, args.out, stems, output_suffixes(args), series)
    check_outputs(inputs, [args.video] if args.video else [])


def _pixel(text: str) -> tuple[float, float]:
    try:
        u, v = map(float, text.split(","))
    except ValueError:
        u = v = math.nan
    if not math.isfinite(u + v):
        raise argparse.ArgumentTypeError(f"give a pixel as U,V, not {text!r}")
    return u, v
