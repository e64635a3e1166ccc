"""`gestalt demo`: the main job on a simulated table."""

import argparse
import time
from pathlib import Path

from gestalt_perception.cli.options import add_parameter_options, parameters
from gestalt_perception.cli.ranking import ranking
from gestalt_perception.drawing import draw_stages
from gestalt_perception.io.frames import write_frame
from gestalt_perception.io.images import write_image
from gestalt_perception.params import Params
from gestalt_perception.pipeline import Pipeline
from gestalt_perception.simulation import demo_world, render


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the options."""
    parser.add_argument("--out", type=Path, default=Path("demo.png"), metavar="FILE", help="the picture (demo.png)")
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
    print(ranking(result))
    picture = args.out if args.out.suffix and not args.out.is_dir() else args.out / "demo.png"
    picture.parent.mkdir(parents=True, exist_ok=True)
    write_image(picture, draw_stages(result, pipeline.saliency(result.cloud, result.support)))
    if args.save_frame:
        write_frame(args.save_frame, shot.frame, shot.labels)
    print(f"\nThe frame took {milliseconds:.0f} ms. The picture of all stages is in {picture}.")
