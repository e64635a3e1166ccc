"""`gestalt evaluate`: scores on labelled frames, and the slides' experiments."""

import argparse
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from gestalt_perception import Params, Pipeline
from gestalt_perception.attention import image_saliency
from gestalt_perception.cli.console import print_table, progress, say
from gestalt_perception.cli.options import add_parameter_options, parameters, positive
from gestalt_perception.evaluation.gaze import centre_surround, gaze_scores, list_photographs
from gestalt_perception.evaluation.labelled import SIMULATOR, Labelled, labelled_frames, name_sets, read_labelled
from gestalt_perception.evaluation.measures import FAULTS, SCORES, Measures, means, measure_labels, measure_result
from gestalt_perception.evaluation.predictions import check_predictions, prediction_file, read_prediction
from gestalt_perception.evaluation.scores import PICK_MEANING
from gestalt_perception.evaluation.studies import SCORE_NAMES, STUDIES
from gestalt_perception.io.frames import list_frames, read_pose
from gestalt_perception.types import InputError

_HEADINGS = dict(
    zip((*SCORES, "has_target", *FAULTS), (*SCORE_NAMES, "has a target", "merge", "not an object"), strict=True)
)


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
    params = parameters(args, Params())
    folders = [folder for path in args.frames for folder in list_frames(path, labelled=True)]
    loads: list[Callable[[], Labelled]] = [partial(_posed, folder, params.base_frame) for folder in folders]
    loads += labelled_frames((), args.simulated)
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

    if args.predictions:
        check_predictions(args.predictions, folders)
    sets = [*map(name_sets(folders).__getitem__, folders), *[SIMULATOR] * args.simulated]
    sources = [*folders, *[None] * args.simulated]
    pipeline, names, rows = Pipeline(params), [], []
    for load, folder in zip(progress(loads, "scoring"), sources, strict=True):
        name, frame, truth = load()
        names.append(name)
        if args.predictions:
            file = prediction_file(args.predictions, folder or Path(SIMULATOR, name))
            rows.append(measure_labels(read_prediction(file, frame), truth, frame.depth))
        else:
            rows.append(measure_result(pipeline.process(frame), truth, frame.depth))
    if args.per_frame:
        _print_groups([(name, [row]) for name, row in zip(names, rows, strict=True)])
    if len(set(sets)) > 1:
        members = {
            name: [row for row, at in zip(rows, sets, strict=True) if at == name] for name in dict.fromkeys(sets)
        }
        _print_groups([(f"{name} ({len(group)})", group) for name, group in members.items()])
    pooled = means(rows)
    print(f"frames {len(rows)}", *(f"{v} {pooled[k]:.1f}" for k, v in _HEADINGS.items() if k in pooled), sep="  ")
    say(f"pick is {PICK_MEANING}." + " merge and not an object are shares of the targets." * ("merge" in pooled))
    for name, study in STUDIES.items():
        if name in args.study or "all" in args.study:
            print_table(study((load() for load in progress(loads, name)), params))
    if pooled["overlap_f"] < args.min_overlap_f:
        raise InputError(f"overlap F {pooled['overlap_f']:.1f} is below {args.min_overlap_f:g}")


def _posed(folder: Path, base_frame: str) -> Labelled:
    item = read_labelled(folder)
    return item._replace(frame=replace(item.frame, pose=read_pose(folder, base_frame))) if base_frame else item


def _print_groups(groups: list[tuple[str, list[Measures]]]) -> None:
    figures = [(name, means(rows)) for name, rows in groups]
    keys = [key for key in _HEADINGS if any(key in values for _, values in figures)]
    lines = [[name, *(f"{values[key]:.1f}" if key in values else "-" for key in keys)] for name, values in figures]
    print_table([["", *(_HEADINGS[key] for key in keys)], *lines])
