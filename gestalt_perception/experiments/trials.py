"""Running settings on one source. This is what a worker does."""

import time
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any

from gestalt_perception.evaluation.labelled import labels_of, unseen_scene
from gestalt_perception.evaluation.scores import Scores, score
from gestalt_perception.experiments.plan import Source
from gestalt_perception.io.bags.recording import is_bag
from gestalt_perception.io.sources import Input, ReadOptions, bag_inputs, open_bag, read_input
from gestalt_perception.params import Params
from gestalt_perception.pipeline import Pipeline
from gestalt_perception.tracker import Tracker
from gestalt_perception.types import Array, InputError

SCORES = Scores._fields
MEASURES = (*SCORES, "objects", "has_target", "best_goodness", "ms")

Row = dict[str, Any]  # "frame", its "index" in the source, and either the measures or an "error"
Load = Callable[[], tuple[Input, Array | None]]


def run_trials(source: Source, settings: list[Params], options: ReadOptions) -> list[list[Row]]:
    """For each setting, a row for each frame of the source."""
    tracking = is_sequence(source)
    warm_up(tracking)
    pipelines = [Pipeline(params) for params in settings]
    trackers = [Tracker(pipeline) if tracking else None for pipeline in pipelines]
    tables: list[list[Row]] = [[] for _ in settings]
    try:
        for index, load in enumerate(frames(source, options)):
            try:
                item, truth = load()
                rows = [_trial(item, truth, *pair) for pair in zip(pipelines, trackers, strict=True)]
            except (InputError, OSError) as error:
                rows = [{"error": str(error)}] * len(settings)
            for table, row in zip(tables, rows, strict=True):
                table.append({**row, "index": index})
    except (InputError, OSError) as error:
        return [[*table, {"error": str(error)}] for table in tables]
    return tables


def frames(source: Source, options: ReadOptions) -> Iterator[Load]:
    """For each frame of a source, a call that gives it with its true labels, if it has any."""
    if isinstance(source, int):
        yield partial(_simulated, source)
    elif is_bag(source):
        with open_bag(source, options) as bag:
            yield from (partial(_unlabelled, load) for load in bag_inputs(bag))
    else:
        yield partial(_from_file, source, options)


@cache
def warm_up(tracking: bool) -> None:
    """Load the kernels once in each process, so that no frame's time includes that."""
    (Tracker() if tracking else Pipeline()).warm_up()


def _trial(item: Input, truth: Array | None, pipeline: Pipeline, tracker: Tracker | None) -> Row:
    start = time.perf_counter()
    result = pipeline.process(item.frame)
    result = tracker.update(item.frame, result) if tracker else result
    row = {
        "ms": 1000 * (time.perf_counter() - start),
        "objects": len(result.objects),
        "has_target": result.target is not None,
        "best_goodness": max((found.goodness for found in result.objects), default=0),
        **({} if truth is None else score(result.labels, truth, item.frame.depth)._asdict()),
    }
    return {"frame": item.name} | {name: round(float(value), 4) for name, value in row.items()}


def is_sequence(source: Source) -> bool:
    """Whether the source's frames are tracked."""
    return isinstance(source, Path) and is_bag(source)


def _simulated(number: int) -> tuple[Input, Array]:
    name, frame, labels = unseen_scene(number)
    return Input(name, frame), labels


def _unlabelled(load: Callable[[], Input]) -> tuple[Input, None]:
    return load(), None


def _from_file(path: Path, options: ReadOptions) -> tuple[Input, Array | None]:
    item = read_input(path, options)
    return item, labels_of(item.frame, path) if (path / "labels.png").is_file() else None
