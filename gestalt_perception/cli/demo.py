"""`gestalt demo`: the main job on a simulated table."""

import argparse
import time
from contextlib import suppress
from pathlib import Path

import numpy as np

from gestalt_perception.cli.options import add_parameter_options, parameter_files, parameters
from gestalt_perception.cli.overwriting import check_outputs, not_ours
from gestalt_perception.cli.ranking import ranking
from gestalt_perception.drawing import draw_stages
from gestalt_perception.io.frames import frame_files, read_frame, write_frame
from gestalt_perception.io.images import read_array, write_image
from gestalt_perception.params import Params
from gestalt_perception.pipeline import Pipeline
from gestalt_perception.simulation import demo_world, render
from gestalt_perception.types import Frame, InputError

_FRAME_FILES = "color.png", "depth.png", "camera.json", "labels.png"
_PICTURE_OF_0_2 = 776, 1452, 3  # the shape of the picture that release 0.2.0 wrote
_SAME_DEPTH, _SAME_COLOR = 0.01, 16  # metres and levels; other versions of the libraries render slightly otherwise


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the options."""
    parser.add_argument("--out", type=Path, metavar="FILE", help="the picture (demo.png)")
    parser.add_argument("--save-frame", type=Path, metavar="DIR", help="also save the scene as a labelled frame folder")
    add_parameter_options(parser, Params())


def run(args: argparse.Namespace) -> None:
    """Print the ranked objects, and save a picture of the stages."""
    pipeline = Pipeline(parameters(args, Params()))
    shot = render(demo_world())
    pipeline.process(shot.frame)  # loads the kernels, which is no part of a frame's time
    start = time.perf_counter()
    result = pipeline.process(shot.frame)
    milliseconds = 1000 * (time.perf_counter() - start)
    stages = draw_stages(result, pipeline.saliency(result.cloud, result.support))

    is_named = bool(args.out and args.out.suffix and not args.out.is_dir())
    picture = args.out if is_named else (args.out or Path()) / "demo.png"
    saved = [args.save_frame / name for name in _FRAME_FILES] if args.save_frame else []
    check_outputs(parameter_files(args, pipeline.params), [picture, *saved])
    if not is_named and picture.exists() and not _has_shape(picture, stages.shape, _PICTURE_OF_0_2):
        raise not_ours(picture)
    if saved and args.save_frame.is_dir() and frame_files(args.save_frame) and not _shows(args.save_frame, shot.frame):
        raise not_ours(frame_files(args.save_frame)[0])

    print(ranking(result))
    picture.parent.mkdir(parents=True, exist_ok=True)
    write_image(picture, stages)
    if args.save_frame:
        write_frame(args.save_frame, shot.frame, shot.labels)
    print(f"\nThe frame took {milliseconds:.0f} ms. The picture of all stages is in {picture}.")


def _has_shape(picture: Path, *shapes: tuple[int, ...]) -> bool:
    with suppress(InputError):
        return read_array(picture).shape in shapes
    return False


def _shows(folder: Path, frame: Frame) -> bool:
    """Whether a frame folder holds this very scene."""
    with suppress(ValueError):
        old = read_frame(folder)
        alike = np.abs(old.depth - frame.depth) < _SAME_DEPTH, np.abs(old.color - frame.color.astype(int)) < _SAME_COLOR
        return all(np.mean(pixels) > 0.8 for pixels in alike)
    return False
