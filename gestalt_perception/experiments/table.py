"""An experiment's rows as a CSV, and their summary by setting."""

import csv
import json
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from gestalt_perception.evaluation.labelled import SIMULATOR
from gestalt_perception.evaluation.measures import FAULTS, SCORES, means
from gestalt_perception.experiments.plan import Plan
from gestalt_perception.experiments.trials import Row

ALL_SETS = "(all sets)"
_COLUMNS = ("frame", *SCORES, "objects", "has_target", "best_goodness", "ms", "error", "set", *FAULTS)
_FORMULA_STARTS = ("=", "+", "-", "@")


def write_csv(path: Path, plan: Plan, rows: list[Row]) -> None:
    """One line for each setting and frame."""
    values = {s: {} if s.predictions else {name: value for name, value, _ in s.params.items()} for s in plan.settings}
    with path.open("w", newline="", encoding="utf-8", errors="backslashreplace") as file:
        writer = csv.writer(file)
        writer.writerow(["setting", *plan.varied, "source", *_COLUMNS])
        for row in rows:
            setting, source = row["setting"], SIMULATOR if isinstance(row["source"], int) else str(row["source"])
            cells = [setting.name, *(values[setting].get(name, "") for name in plan.varied), source]
            writer.writerow(map(_cell, cells + [row.get(name, "") for name in _COLUMNS]))


def grouped(rows: Iterable[Row], column: str) -> dict[Any, list[Row]]:
    """The rows without an error, by their "setting" or their "set"."""
    groups = defaultdict(list)
    for row in rows:
        if "error" not in row:
            groups[row[column]].append(row)
    return dict(groups)


def by_set(rows: Iterable[Row]) -> dict[str, list[Row]]:
    """The rows of each input set and, if there are several, of all together."""
    sets = grouped(rows, "set")
    return sets | ({ALL_SETS: [row for group in sets.values() for row in group]} if len(sets) > 1 else {})


def summary(rows: list[Row]) -> dict[str, str]:
    """The figures of one setting's rows by heading: counts, times, and shares in percent."""
    figures = {"frames": str(len(rows))} | {name: f"{mean:.1f}" for name, mean in means(rows).items()}
    if times := [row["ms"] for row in rows if "ms" in row]:
        figures |= {"median_ms": f"{np.median(times):.1f}", "p99_ms": f"{np.percentile(times, 99):.1f}"}
    return figures


def _cell(value: Any) -> Any:
    """Text that a spreadsheet would take for a formula gets an apostrophe."""
    if isinstance(value, str):
        return f"'{value}" if value.lstrip().startswith(_FORMULA_STARTS) else value
    return json.dumps(value)
