"""`gestalt train`: fit every weight on simulated scenes and labelled frames."""

import argparse
import time
from collections.abc import Iterable, Sequence
from pathlib import Path

from gestalt_perception.cli.console import progress, say
from gestalt_perception.cli.options import positive
from gestalt_perception.evaluation.labelled import labelled_frames
from gestalt_perception.models.network import one_blas_thread
from gestalt_perception.models.weights import save_weights
from gestalt_perception.training.samples import make_samples
from gestalt_perception.training.stages import fit_weights
from gestalt_perception.types import InputError

_SCENES = 6000


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the command's options."""
    parser.add_argument("frames", nargs="*", type=Path, metavar="FRAMES", help="frame folders with labels.png")
    parser.add_argument("--out", type=Path, required=True, metavar="FILE", help="new file for the weights")
    parser.add_argument(
        "--effort",
        type=positive(float),
        default=1.0,
        help=f"scales the {_SCENES} simulated scenes and the steps; 0.1 gives usable weights in a few minutes",
    )


def run(args: argparse.Namespace) -> None:
    """Fit and save the weights."""
    if args.out.exists():
        raise InputError(f"{args.out} exists: remove it, or choose another --out")
    start, labelled = time.perf_counter(), [load()[1:] for load in labelled_frames(args.frames)]
    args.out.parent.mkdir(parents=True, exist_ok=True)
    args.out.touch()  # so that a folder that cannot be written is found now, not after the work
    args.out.unlink()
    samples = make_samples(max(round(_SCENES * args.effort), 16), labelled, _report)
    with one_blas_thread:
        save_weights(fit_weights(samples, _report, args.effort), args.out)
    print(f"Wrote {args.out} in {(time.perf_counter() - start) / 60:.1f} minutes. Use it with --set weights={args.out}")


def _report(items: Sequence, name: str) -> Iterable:
    say(name)
    return progress(items, name, unit="step")
