"""`gestalt physics`: how often the grasps hold, with a floating Panda hand in PyBullet."""

import argparse
from pathlib import Path

from tqdm import tqdm

from gestalt_perception.cli.options import add_parameter_options, parameters, positive
from gestalt_perception.params import GripperParams, Params
from gestalt_perception.physics import require_pybullet
from gestalt_perception.pipeline import Pipeline

_DEFAULTS = Params(gripper=GripperParams(model="panda"))


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the options."""
    parser.add_argument("scene", choices=["packed", "pile", "household", "bin"], help="how the objects lie")
    parser.add_argument("objects", nargs="?", type=Path, help="folder of URDF files or meshes; else random shapes")
    parser.add_argument("--view", choices=["random", "side", "top"], default="random", help="where the camera is")
    parser.add_argument("--rounds", type=positive(int), default=100, help="of five objects each (default 100)")
    parser.add_argument("--seed", type=positive(int), default=1, help="of the scenes and the views (default 1)")
    parser.add_argument("--noise", type=positive(float), default=0.0008, help="of the depth, in metres")
    parser.add_argument("--floor", type=float, default=0, help="exit with 1 if success or cleared is below this %%")
    add_parameter_options(parser, _DEFAULTS)


def run(args: argparse.Namespace) -> int:
    """Play the rounds, and print the tally."""
    require_pybullet()
    from gestalt_perception.physics.clearing import run_rounds

    pipeline = Pipeline(parameters(args, _DEFAULTS))
    rounds = run_rounds(pipeline, args.objects, args.scene, args.view, args.rounds, args.seed, args.noise)
    *_, tally = tqdm(rounds, total=args.rounds, unit="round", disable=None, leave=False)
    print(tally)
    figures = tally.percentages()
    return int(min(figures["success"], figures["cleared"]) < args.floor)
