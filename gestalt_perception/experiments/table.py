"""An experiment's rows as a CSV, and their summary by setting."""

import csv
import json
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np

from gestalt_perception.experiments.plan import Plan, Setting
from gestalt_perception.experiments.trials import MEASURES, SCORES, Row

_FORMULA_STARTS = ("=", "+", "-", "@")


def write_csv(path: Path, plan: Plan, rows: list[Row]) -> None:
    """One line for each setting and frame."""
    values = {setting: {name: value for name, value, _ in setting.params.items()} for setting in plan.settings}
    with path.open("w", newline="", encoding="utf-8", errors="backslashreplace") as file:
        writer = csv.writer(file)
        writer.writerow(["setting", *plan.varied, "source", "frame", *MEASURES, "error"])
        for row in rows:
            setting, source = row["setting"], "simulator" if isinstance(row["source"], int) else str(row["source"])
            cells = [setting.name, *map(values[setting].get, plan.varied), source]
            writer.writerow(map(_cell, cells + [row.get(name, "") for name in ("frame", *MEASURES, "error")]))


def by_setting(rows: list[Row]) -> dict[Setting, list[Row]]:
    """The rows without an error, by setting."""
    groups = defaultdict(list)
    for row in rows:
        if "error" not in row:
            groups[row["setting"]].append(row)
    return dict(groups)


def summary(rows: list[Row]) -> dict[str, str]:
    """The figures of one setting's rows by heading: scores in percent over the labelled frames, counts and times."""
    labelled = [row for row in rows if SCORES[0] in row]
    scores = {name: f"{100 * np.mean([row[name] for row in labelled]):.1f}" for name in SCORES if labelled}
    median, worst = np.percentile([row["ms"] for row in rows], (50, 99))
    return {
        "frames": str(len(rows)),
        **scores,
        "objects": f"{np.mean([row['objects'] for row in rows]):.1f}",
        "has_target": f"{100 * np.mean([row['has_target'] for row in rows]):.1f}",
        "median_ms": f"{median:.1f}",
        "p99_ms": f"{worst:.1f}",
    }


def _cell(value: Any) -> Any:
    """Text that a spreadsheet would take for a formula gets an apostrophe."""
    if isinstance(value, str):
        return f"'{value}" if value.lstrip().startswith(_FORMULA_STARTS) else value
    return json.dumps(value)
