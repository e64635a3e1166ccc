"""Options that several commands share."""

import argparse
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from gestalt_perception.io.documents import parse_yaml, read_parameters
from gestalt_perception.params import Group
from gestalt_perception.params.nodes import is_foreign
from gestalt_perception.types import InputError

G = TypeVar("G", bound=Group)


def add_parameter_options(parser: argparse.ArgumentParser, defaults: Group) -> None:
    """Add `--params`, `--set` and `--list-params` for the parameters of `defaults`."""

    class ListParameters(argparse.Action):
        def __call__(self, *_: Any, **__: Any) -> None:
            for name, value, spec in defaults.items():
                print(f"{name}: {json.dumps(value)}  # {spec.help}")
            parser.exit()

    group = parser.add_argument_group("parameters")
    group.add_argument("--params", type=Path, metavar="FILE", help="YAML file of parameters, plain or in ROS's layout")
    group.add_argument("--set", action="append", default=[], metavar="NAME=VALUE", help="set one; may be repeated")
    group.add_argument("--list-params", action=ListParameters, nargs=0, help="print the defaults as such a file")


def parameters(args: argparse.Namespace, defaults: G) -> G:
    """`defaults` with the values of `--params`, then those of `--set`."""
    values = read_parameters(args.params) if args.params else {}
    values = {name: value for name, value in values.items() if not is_foreign(name, defaults)}
    texts = {name for name, value, _ in defaults.items() if isinstance(value, str)}
    for setting in args.set:
        name, equals, text = (part.strip() for part in setting.partition("="))
        name = name.removesuffix(":")  # ROS users type :=
        if not equals:
            raise InputError(f"--set takes NAME=VALUE, not {setting!r}")
        is_bare_list = "," in text and not text.startswith("[")
        values[name] = text if name in texts else parse_yaml(f"[{text}]" if is_bare_list else text, f"--set {name}")
    return defaults.override(values)


def parameter_files(args: argparse.Namespace, params: Group) -> list[Path]:
    """The file of `--params`, and those that parameters name."""
    texts = (value for _, value, spec in params.items() if isinstance(value, str) and not spec.choices)
    return [Path(name) for name in (args.params, *texts) if name and Path(name).is_file()]


def add_topic_options(parser: argparse.ArgumentParser) -> None:
    """Add the options that name a bag's topics."""
    group = parser.add_argument_group("topics of a bag (found by themselves unless there are several)")
    group.add_argument("--color-topic", metavar="TOPIC", help="topic of the colour images; `none` for depth alone")
    group.add_argument("--depth-topic", metavar="TOPIC", help="topic of the depth images, or of point clouds")
    group.add_argument("--info-topic", metavar="TOPIC", help="topic of the colour's camera info")
    group.add_argument(
        "--registered", action="store_true", help="colour and depth share a lens, whatever their frame ids"
    )


def positive(kind: Callable[[str], Any]) -> Callable[[str], Any]:
    """An argparse type for a finite `kind` (int or float) above zero."""

    def positive_number(text: str) -> Any:
        if not 0 < (value := kind(text)) < float("inf"):
            raise argparse.ArgumentTypeError(f"must be above zero, not {text}")
        return value

    return positive_number
