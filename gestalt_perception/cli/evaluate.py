"""`gestalt evaluate`: scores on labelled frames, and the slides' experiments."""

import argparse
from pathlib import Path

import numpy as np

from gestalt_perception import Params, Pipeline
from gestalt_perception.attention import image_saliency
from gestalt_perception.cli.console import print_table, progress
from gestalt_perception.cli.options import add_parameter_options, parameters, positive
from gestalt_perception.evaluation.gaze import centre_surround, gaze_scores, list_photographs
from gestalt_perception.evaluation.labelled import Labelled, labelled_frames
from gestalt_perception.evaluation.scores import score
from gestalt_perception.evaluation.studies import SCORE_NAMES, STUDIES
from gestalt_perception.io.images import read_array
from gestalt_perception.types import Array, InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the command's options."""
    parser.add_argument("frames", nargs="*", type=Path, metavar="FRAMES", help="frame folders with labels.png")
    parser.add_argument("--simulated", type=positive(int), default=0, metavar="N", help="add N unseen simulated scenes")
    parser.add_argument(
        "--predictions", type=Path, metavar="DIR", help="score the label images DIR/<frame>.png instead"
    )
    parser.add_argument("--per-frame", action="store_true", help="print each frame's scores too")
    parser.add_argument("--study", nargs="+", default=[], choices=[*STUDIES, "all"], help="further tables")
    parser.add_argument(
        "--gaze", type=Path, metavar="DIR", help="score saliency on NAME.jpg against eye fixations in NAME.png"
    )
    parser.add_argument("--min-overlap-f", type=float, default=0, metavar="PERCENT", help="fail below this")
    add_parameter_options(parser, Params())


def run(args: argparse.Namespace) -> None:
    """Print the scores, then each table that was asked for."""
    params, loads = parameters(args, Params()), labelled_frames(args.frames, args.simulated)
    if not loads and (not args.gaze or args.study or args.min_overlap_f):
        raise InputError("nothing to evaluate: give labelled frames or --simulated N")
    if args.gaze:
        paths = list_photographs(args.gaze)
        models = {"symmetry": lambda color: image_saliency(color)[0], "centre-surround": centre_surround}
        scores = {name: gaze_scores(paths, model) for name, model in progress(models.items(), "gaze", unit="model")}
        print_table(
            [["", "shuffled AUC", "NSS"], *([k, f"{auc:.3f}", f"{nss:.2f}"] for k, (auc, nss) in scores.items())]
        )
    if not loads:
        return

    pipeline, rows = Pipeline(params), []
    for item in (load() for load in progress(loads, "scoring")):
        found = _read_prediction(args.predictions, item) if args.predictions else pipeline.process(item.frame).labels
        rows.append((item.name, 100 * np.array(score(found, item.labels, item.frame.depth))))
    if args.per_frame:
        print_table([["", *SCORE_NAMES], *([name, *(f"{value:.1f}" for value in row)] for name, row in rows)])
    means = np.mean([row for _, row in rows], axis=0)
    print(
        f"frames {len(rows)}", *(f"{name} {mean:.1f}" for name, mean in zip(SCORE_NAMES, means, strict=True)), sep="  "
    )
    for name, study in STUDIES.items():
        if name in args.study or "all" in args.study:
            print_table(study((load() for load in progress(loads, name)), params))
    if means[0] < args.min_overlap_f:
        raise InputError(f"overlap F {means[0]:.1f} is below {args.min_overlap_f:g}")


def _read_prediction(folder: Path, item: Labelled) -> Array:
    path = folder / f"{item.name}.png"
    labels = read_array(path)
    if labels.shape != item.labels.shape:
        raise InputError(f"{path} must be a one-channel label image of the frame's size")
    return labels
