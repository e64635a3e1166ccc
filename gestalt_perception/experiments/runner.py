"""Running a plan in parallel, with a journal that lets it resume."""

import hashlib
import json
from collections.abc import Callable, Iterable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import joblib

from gestalt_perception.evaluation.labelled import has_labels
from gestalt_perception.evaluation.predictions import prediction_file
from gestalt_perception.experiments.plan import Plan, Setting, Source
from gestalt_perception.experiments.trials import Row, is_sequence, run_trials, warm_up
from gestalt_perception.io.sources import ReadOptions
from gestalt_perception.params import Params
from gestalt_perception.pipeline import Pipeline
from gestalt_perception.types import InputError

_PACKAGE = Path(__file__).parents[1]
_CONNECT_SECONDS = 10


def run_plan(
    plan: Plan,
    journal: Path,
    jobs: int = -1,
    scheduler: str | None = None,
    progress: Callable[[Iterable[Any], int], Iterable[Any]] = lambda items, total: items,
) -> list[Row]:
    """A row for each setting and frame, with its "setting", "source" and "set". What the journal holds is not rerun.

    `jobs` local processes do the work (-1 for one a core), or the Dask cluster at the address `scheduler`.
    """
    for setting in plan.settings:
        Pipeline(setting.params)  # refuses a missing weights file before any work starts
    keys, done = _keys(plan), _read_journal(journal)
    missing = {source: [i for i, key in enumerate(keys[source]) if key not in done] for source in plan.sources}
    tasks = [
        joblib.delayed(_task)(source, {keys[source][i]: plan.settings[i] for i in indices}, plan.options)
        for source, indices in missing.items()
        if indices
    ]
    if tasks:
        warm_up(any(map(is_sequence, plan.sources)))  # here first, so that the workers find the kernels compiled
        journal.parent.mkdir(parents=True, exist_ok=True)
        with ExitStack() as stack, journal.open("a", buffering=1) as file:
            if scheduler:
                stack.enter_context(_connect(scheduler))
                stack.enter_context(joblib.parallel_config(backend="dask"))
                if joblib.effective_n_jobs(-1) == 1:  # joblib would do the work in this process
                    raise InputError(f"the Dask cluster at {scheduler} has one worker thread, and needs two or more")
            for tables in progress(joblib.Parallel(jobs, return_as="generator_unordered")(tasks), len(tasks)):
                done |= tables
                if whole := {key: rows for key, rows in tables.items() if not any("error" in row for row in rows)}:
                    file.write(f"\n{json.dumps(whole)}")  # on a new line, even after one that was cut short
    return [
        {"setting": setting, "source": source, "set": name, **row}
        for i, setting in enumerate(plan.settings)
        for source, name in plan.sources.items()
        for row in done[keys[source][i]]
    ]


def _task(source: Source, settings: dict[str, Setting], options: ReadOptions) -> dict[str, list[Row]]:
    return dict(zip(settings, run_trials(source, list(settings.values()), options), strict=True))


def _connect(scheduler: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise InputError("a Dask cluster needs `distributed`: install this package's extra [dask]") from None
    try:
        return Client(scheduler, timeout=_CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        raise InputError(f"no Dask scheduler answers at {scheduler} ({error})") from None


def _read_journal(journal: Path) -> dict[str, list[Row]]:
    done: dict[str, list[Row]] = {}
    for line in journal.read_bytes().splitlines() if journal.exists() else ():
        with suppress(ValueError):  # cut short by an interruption
            done |= json.loads(line)
    return done


def _keys(plan: Plan) -> dict[Source, list[str]]:
    """A key for each source and setting, which changes with all that the result depends on."""
    code = _digest([file.read_bytes() for kind in ("*.py", "*.npz") for file in sorted(_PACKAGE.rglob(kind))])
    settings = [
        _digest([code, plan.options, params, *(_state(Path(file)) for file in _files(params))])
        for params in (setting.params for setting in plan.settings)
    ]
    states = {source: source if isinstance(source, int) else _state(source) for source in plan.sources}
    return {
        source: [_digest([state, key, _predicted(s, source)]) for key, s in zip(settings, plan.settings, strict=True)]
        for source, state in states.items()
    }


def _predicted(setting: Setting, source: Source) -> object:
    if setting.predictions and isinstance(source, Path) and has_labels(source):
        return setting.name, _state(prediction_file(setting.predictions, source))
    return setting.predictions and setting.name


def _files(params: Params) -> list[str]:
    return [file for file in (params.weights, params.workspace.exclusion_mask) if file]


def _state(path: Path) -> list[tuple[Path, int, int]]:
    files = sorted(filter(Path.is_file, path.iterdir())) if path.is_dir() else [path]
    return [(file, file.stat().st_size, file.stat().st_mtime_ns) for file in files]


def _digest(values: list[Any]) -> str:
    return hashlib.sha256(repr(values).encode()).hexdigest()[:24]
