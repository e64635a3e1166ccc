"""Small pictures of what a setting found in a frame."""

from itertools import islice
from pathlib import Path

import cv2
import numpy as np

from gestalt_perception.drawing import draw_labels, draw_overlay
from gestalt_perception.evaluation.predictions import prediction_file, read_prediction
from gestalt_perception.experiments.plan import Setting
from gestalt_perception.experiments.trials import Row, frames
from gestalt_perception.io.images import encode_image
from gestalt_perception.io.sources import ReadOptions
from gestalt_perception.pipeline import Pipeline

_WIDTH = 340


def picture(rows: list[Row], options: ReadOptions) -> bytes:
    """A JPEG of one frame: side by side, what each row's setting finds in it, and then any true labels."""
    views = []
    for row in rows:
        setting: Setting = row["setting"]
        item, truth = next(
            load() for load in islice(frames(row["source"], options, setting.params), row["index"], None)
        )
        if setting.predictions:
            found = read_prediction(prediction_file(setting.predictions, Path(row["source"])), item.frame)
            views.append(draw_labels(item.frame.color, np.searchsorted(np.unique(found[found > 0]), found, "right")))
        else:
            views.append(draw_overlay(Pipeline(setting.params).process(item.frame)))
    views += [] if truth is None else [draw_labels(item.frame.color, truth)]
    size = (_WIDTH, max(round(views[0].shape[0] * _WIDTH / views[0].shape[1]), 1))
    return encode_image(np.hstack([cv2.resize(view, size, interpolation=cv2.INTER_AREA) for view in views]), ".jpg")
