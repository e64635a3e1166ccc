"""`gestalt experiment`: a grid of parameters over a set of frames."""

import argparse
from pathlib import Path

from gestalt_perception.cli.console import progress, say
from gestalt_perception.cli.options import positive
from gestalt_perception.experiments.plan import read_plan
from gestalt_perception.experiments.report import write_report
from gestalt_perception.experiments.runner import run_plan
from gestalt_perception.experiments.table import by_setting, summary, write_csv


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
    journal = out / "journal.jsonl"
    rows = run_plan(plan, journal, args.jobs, args.dask, lambda items, n: progress(items, plan.name, n, "input"))
    write_csv(out / "results.csv", plan, rows)
    write_report(out / "report.html", plan, rows)
    for setting, group in by_setting(rows).items():
        print(f"{setting.name}\n    " + "  ".join(f"{name} {value}" for name, value in summary(group).items()))
    print(f"Wrote {out / 'results.csv'} and {out / 'report.html'}.")
    errors = dict.fromkeys(row["error"] for row in rows if "error" in row)
    for error in errors:
        say(f"gestalt: {error}")
    return int(bool(errors))
