"""`gestalt train`: fit the weights on simulated scenes and labelled frames."""

import argparse
import tempfile
import time
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from gestalt_perception.cli.console import print_table, progress, say
from gestalt_perception.cli.options import positive
from gestalt_perception.evaluation.labelled import Labelled, labelled_frames
from gestalt_perception.evaluation.scores import score
from gestalt_perception.models.files import MODELS, write_models
from gestalt_perception.models.weights import Weights, load_weights
from gestalt_perception.params import Params
from gestalt_perception.pipeline import Pipeline
from gestalt_perception.training.samples import simulated_samples, varied_samples
from gestalt_perception.training.stages import fit_weights
from gestalt_perception.types import InputError

_SCENES = 6000
_ADAPTING = 0.1  # the effort from fitted weights
_UNSEEN_SCENES = 200  # at full effort


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the command's options."""
    parser.add_argument("frames", nargs="*", type=Path, metavar="FRAMES", help="frame folders with labels.png")
    parser.add_argument("--out", type=Path, required=True, metavar="FILE", help="new file for the weights")
    start = parser.add_mutually_exclusive_group()
    start.add_argument(
        "--from", dest="start", default="", metavar="FILE", help="start from these weights (default: the shipped ones)"
    )
    start.add_argument("--from-scratch", action="store_true", help="start from random weights")
    parser.add_argument(
        "--only",
        nargs="+",
        choices=MODELS,
        default=MODELS,
        metavar="MODEL",
        help=f"refit only these, of: {', '.join(MODELS)}",
    )
    parser.add_argument("--scenes", type=Path, metavar="DIR", help="keep the simulated scenes here for the next run")
    parser.add_argument(
        "--effort",
        type=positive(float),
        help=f"scales the {_SCENES} simulated scenes and the steps (default: {_ADAPTING}, or 1 from scratch)",
    )
    parser.add_argument(
        "--hold-out",
        type=int,
        metavar="N",
        help="frames that are only scored (default: a fifth, and one of two or more)",
    )


def run(args: argparse.Namespace) -> None:
    """Fit and save the weights, and score them before and after."""
    if args.out.exists():
        raise InputError(f"{args.out} exists: remove it, or choose another --out")
    began, start = time.perf_counter(), Weights({}) if args.from_scratch else load_weights(args.start)
    effort = args.effort or (1.0 if args.from_scratch else _ADAPTING)
    fitted_on, held_out = _split([load() for load in labelled_frames(args.frames)], args.hold_out)
    args.out.parent.mkdir(parents=True, exist_ok=True)
    args.out.touch()  # so that a folder that cannot be written is found now, not after the work
    args.out.unlink()
    with tempfile.TemporaryDirectory() as folder:
        count = max(round(_SCENES * effort), 16)
        samples = simulated_samples(count, args.scenes or Path(folder), _report)
        samples += varied_samples([each[1:] for each in fitted_on], count)
        with threadpool_limits(1, "blas"):  # products this small gain nothing from more threads
            write_models(fit_weights(samples, start, args.only, effort, _report, say).models, args.out)
    unseen = (load() for load in labelled_frames([], max(round(_UNSEEN_SCENES * effort), 4)))
    _print_scores({"held-out frames": held_out, "simulated scenes": unseen}, args.start, str(args.out))
    print(f"Wrote {args.out} in {(time.perf_counter() - began) / 60:.1f} minutes. Use it with --set weights={args.out}")


def _split(frames: list[Labelled], count: int | None) -> tuple[list[Labelled], list[Labelled]]:
    """The frames to fit on, and the last ones, which are held out: neighbours in a recording are too alike."""
    count = max(len(frames) // 5, len(frames) > 1) if count is None else count
    if not 0 <= count <= len(frames):
        raise InputError(f"--hold-out must be between 0 and the {len(frames)} frames, not {count}")
    return frames[: len(frames) - count], frames[len(frames) - count :]


def _print_scores(sets: dict[str, Iterable[Labelled]], before: str, after: str) -> None:
    pipelines = [Pipeline(Params(weights=path)) for path in (before, after)]
    table = [["Not fitted on", "overlap F before", "after", "F>0.75 before", "after"]]
    for name, frames in sets.items():
        if scores := [[score(p.process(f).labels, labels, f.depth) for p in pipelines] for _, f, labels in frames]:
            means = 100 * np.mean([[(s.overlap_f, s.well_found) for s in pair] for pair in scores], axis=0)
            table.append([f"{len(scores)} {name}", *(f"{value:.1f}" for value in means.T.ravel())])
    print_table(table)


def _report(items: Sequence, name: str) -> Iterable:
    say(name)
    return progress(items, name, unit="step")
