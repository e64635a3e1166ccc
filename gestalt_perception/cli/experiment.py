"""`gestalt experiment`: a grid of parameters over a set of frames."""

import argparse
import re
from pathlib import Path

from gestalt_perception.cli.console import progress, say
from gestalt_perception.cli.options import positive
from gestalt_perception.cli.overwriting import not_ours
from gestalt_perception.evaluation.scores import PICK_MEANING
from gestalt_perception.experiments.comparison import compare
from gestalt_perception.experiments.plan import Plan, read_plan
from gestalt_perception.experiments.report import write_report
from gestalt_perception.experiments.runner import run_plan
from gestalt_perception.experiments.table import by_set, grouped, summary, write_csv
from gestalt_perception.experiments.trials import Row

_OUR_FILES = {  # how each begins, in every release
    "journal.jsonl": rb'\r?\n(\{"[0-9a-f]{24}"|\{?"?[0-9a-f]{0,24}(\r?\n|$))',
    "results.csv": rb"setting,([\w.]+,)*source,frame,overlap_f,boundary_f,well_found,pick,",
    "report.html": rb'<!doctype html><html lang="en"><meta charset="utf-8"><title>.*\s*<style>\s*body \{ font: 15px',
}
_HEAD_BYTES = 1 << 14


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the options."""
    add = parser.add_argument
    add("file", type=Path, metavar="FILE", help="YAML file with `inputs` or `simulate`, and a `grid`")
    add("--out", type=Path, metavar="DIR", help="for results.csv and report.html (<FILE's name>_results)")
    add("--inputs", type=Path, nargs="+", default=[], metavar="INPUT", help="frames in place of the file's")
    add("--jobs", type=positive(int), default=-1, metavar="N", help="processes (one for each core)")
    add("--dask", metavar="ADDRESS", help="run on the Dask cluster with this scheduler")


def run(args: argparse.Namespace) -> int:
    """Run what is not yet done, and write the CSV and the report."""
    plan = read_plan(args.file, args.inputs)
    out = args.out or Path(f"{plan.name}_results")
    _check_out(out)
    journal = out / "journal.jsonl"
    rows = run_plan(plan, journal, args.jobs, args.dask, lambda items, n: progress(items, plan.name, n, "input"))
    write_csv(out / "results.csv", plan, rows)
    write_report(out / "report.html", plan, rows)
    _print_summary(plan, rows)
    print(f"Wrote {out / 'results.csv'} and {out / 'report.html'}.")
    errors = dict.fromkeys(row["error"] for row in rows if "error" in row)
    for error in errors:
        say(f"gestalt: {error}")
    return int(bool(errors))


def _check_out(out: Path) -> None:
    """Refuse to write over a file that no experiment wrote, which covers every input."""
    for name, start in _OUR_FILES.items():
        if (out / name).exists():
            with (out / name).open("rb") as file:
                head = file.read(_HEAD_BYTES)
            if head and not re.match(start, head):
                raise not_ours(out / name)


def _print_summary(plan: Plan, rows: list[Row]) -> None:
    groups = grouped(rows, "setting")
    for setting, group in groups.items():
        print(setting.name)
        sets, changes = by_set(group), compare(group, groups.get(plan.baseline, []), "overlap_f")
        for name, members in sets.items():
            figures = "  ".join(f"{heading} {value}" for heading, value in summary(members).items())
            print(f"    {name}: {figures}" if len(sets) > 1 else f"    {figures}")
            if setting != plan.baseline and name in changes:
                print(f"        overlap_f against {plan.baseline.name}: {changes[name]}, {changes[name].verdict}")
    if any("pick" in row for row in rows):
        say(f"pick is {PICK_MEANING}.")
