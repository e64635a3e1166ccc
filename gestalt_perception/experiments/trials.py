"""Running settings on one source. This is what a worker does."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any

from gestalt_perception.evaluation.labelled import has_labels, labels_of, unseen_scene
from gestalt_perception.evaluation.measures import Measures, measure_labels, measure_result
from gestalt_perception.evaluation.predictions import prediction_file, read_prediction
from gestalt_perception.experiments.plan import Setting, Source
from gestalt_perception.io.bags.recording import is_bag
from gestalt_perception.io.sources import Input, ReadOptions, bag_inputs, open_bag, read_input
from gestalt_perception.params import Params
from gestalt_perception.pipeline import Pipeline
from gestalt_perception.tracker import Tracker
from gestalt_perception.types import Array, Frame, InputError

Row = dict[str, Any]  # "frame", its "index" in the source, and either the measures or an "error"
Load = Callable[[], tuple[Input, Array | None]]
Trial = Callable[[Frame, Array | None], Measures]


def run_trials(source: Source, settings: list[Setting], options: ReadOptions) -> list[list[Row]]:
    """For each setting, a row for each frame of the source. Another segmenter has rows for labelled folders alone."""
    warm_up(is_sequence(source))
    tables: dict[Setting, list[Row]] = {setting: [] for setting in settings}
    alike = defaultdict(list)  # settings that read the frames in the same way share them
    for setting in settings:
        if not setting.predictions or (isinstance(source, Path) and has_labels(source)):
            alike[setting.params.base_frame, setting.params.checks.axes].append(setting)
    for group in alike.values():
        trials = {setting: _trial(setting, source) for setting in group}
        try:
            for index, load in enumerate(map(cache, frames(source, options, group[0].params))):
                for setting, trial in trials.items():
                    tables[setting].append({**_row(trial, load), "index": index})
        except (InputError, OSError) as error:
            for setting in group:
                tables[setting].append({"error": str(error)})
    return list(tables.values())


def frames(source: Source, options: ReadOptions, params: Params) -> Iterator[Load]:
    """For each frame of a source, a call that gives it with its true labels, if it has any."""
    options = replace(options, base_frame=params.base_frame, check_axes=params.checks.axes)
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


def _row(trial: Trial, load: Load) -> Row:
    try:
        item, truth = load()
        return {"frame": item.name} | {name: round(float(value), 4) for name, value in trial(item.frame, truth).items()}
    except (InputError, OSError) as error:
        return {"error": str(error)}


def _trial(setting: Setting, source: Source) -> Trial:
    if setting.predictions and isinstance(source, Path):
        file = prediction_file(setting.predictions, source)
        return lambda frame, truth: measure_labels(read_prediction(file, frame), truth, frame.depth)
    pipeline = Pipeline(setting.params)
    tracker = Tracker(pipeline) if is_sequence(source) else None

    def run(frame: Frame, truth: Array | None) -> Measures:
        start = time.perf_counter()
        result = pipeline.process(frame)
        result = tracker.update(frame, result) if tracker else result
        return {"ms": 1000 * (time.perf_counter() - start), **measure_result(result, truth, frame.depth)}

    return run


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
    return item, labels_of(item.frame, path) if has_labels(path) else None
