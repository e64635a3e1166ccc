"""The experiments of Kootstra's slides, and the change of camera. Each gives a table."""

import math
from collections.abc import Callable, Iterable
from dataclasses import replace

import numpy as np

from gestalt_perception.attention import image_saliency
from gestalt_perception.attention.inhibition import pick_peaks
from gestalt_perception.evaluation.cameras import CAMERA_CHANGES
from gestalt_perception.evaluation.gaze import centre_surround
from gestalt_perception.evaluation.labelled import Labelled
from gestalt_perception.evaluation.masks import flawed_masks
from gestalt_perception.evaluation.scores import best_overlap_f, score
from gestalt_perception.geometry.borders import refine_labels
from gestalt_perception.goodness import predict_goodness
from gestalt_perception.goodness.measures import MEASURES
from gestalt_perception.models.weights import load_weights
from gestalt_perception.params import Params
from gestalt_perception.pipeline import Pipeline
from gestalt_perception.types import Array, InputError

Table = list[list[str]]  # the first row is the header
SCORE_NAMES = ("overlap F", "boundary F", "F>0.75", "pick")

_SLIDES_R2 = ("0.31", "0.34", "0.41", "0.39", "0.37", "0.51", "0.59")
_SLIDES_CORRELATION = ("0.56", "0.58", "0.64", "0.63", "0.61", "0.71", "0.77")
_OTHER_MASKS = 24  # a frame
_FIRST = 5  # fixations that are compared
_ABLATIONS: dict[str, dict[str, object]] = {
    "everything": {},
    "no colour cue": {"segmentation.use_color": False},
    "no depth cue": {"segmentation.use_depth": False},
    "no plane cue": {"segmentation.use_plane": False},
    "no contours": {"segmentation.use_contours": False},
    "no colour attention": {"support.use_color": False},
    "linear goodness": {"goodness.model": "linear"},
    "random fixations": {"attention.source": "random"},
    "10 symmetry fixations": {"attention.max_fixations": 10},
    "10 random fixations": {"attention.max_fixations": 10, "attention.source": "random"},
}


def goodness_study(frames: Iterable[Labelled], params: Params) -> Table:
    """How well each measure and their combinations predict a segment's overlap F."""
    pipeline, rng = Pipeline(params), np.random.default_rng(0)
    sets: tuple[list[tuple[Array, Array]], ...] = ([], [])
    for _, frame, labels in frames:
        result = pipeline.process(frame)
        unions = (np.append(0, row).astype(np.uint16)[result.superpixels.labels] for row in result.candidates.members)
        own = [refine_labels(result.cloud, union) > 0 for union in unions]
        for rows, masks in zip(sets, (own, flawed_masks(labels, labels, _OTHER_MASKS, rng)), strict=True):
            present, cues = pipeline.describe_masks(frame, np.array(masks))
            rows.append((cues, best_overlap_f(masks, labels, frame.depth)[present]))
    table = [["", "slides: r", "R²"], *([m.__name__, "", ""] for m in MEASURES)]
    table += [["linear combination", "", "0.80"], ["neural network", "0.93", "0.87"]]
    for row, *figures in zip(table[1:], _SLIDES_CORRELATION, _SLIDES_R2, strict=False):
        row[1:] = figures
    for name, rows in zip(("candidates", "other masks"), sets, strict=True):
        cues, truth = (np.concatenate(column) for column in zip(*rows, strict=True))
        if len(truth) < 2 or np.ptp(truth) == 0:
            raise InputError(f"these frames give too few {name} of differing quality: give more frames")
        table[0] += [f"{len(truth)} {name}: r", "R²"]
        for row, values in zip(table[1:-2], cues.T, strict=False):
            correlation = np.corrcoef(values, truth)[0, 1] if np.ptp(values) else 0
            row += [f"{correlation:.2f}", f"{correlation**2:.2f}"]
        for row, model in zip(table[-2:], ("linear", "network"), strict=True):
            values = predict_goodness(cues, replace(params.goodness, model=model), load_weights(params.weights))
            row += [
                f"{np.corrcoef(values, truth)[0, 1]:.2f}",
                f"{1 - np.mean((values - truth) ** 2) / truth.var():.3f}",
            ]
    return table


def fixation_study(frames: Iterable[Labelled], params: Params) -> Table:
    """How often fixations land on an object, and how far from its centre in units of its radius."""
    pipeline = Pipeline(params)
    names = ("symmetry with depth", "symmetry of colour alone", "centre-surround")
    landings: tuple[list[list[float]], ...] = ([], [], [])
    for _, frame, labels in frames:
        cloud = pipeline.prepare(frame)
        with_depth = pipeline.attend(cloud, pipeline.find_support(cloud)).pixels
        found = with_depth, image_saliency(frame.color)[1].pixels, _peaks(centre_surround(frame.color))
        for rows, pixels in zip(landings, found, strict=True):
            rows.append(_offsets_from_centre(labels, pixels))
    table = [["", "first on an object", f"first {_FIRST} on one", "from its centre"]]
    for name, rows in zip(names, landings, strict=True):
        on = np.isfinite(rows)
        offset = f"{np.array(rows)[on].mean():.2f}" if on.any() else ""
        table.append([name, f"{100 * on[:, 0].mean():.1f}", f"{100 * on.mean():.1f}", offset])
    return table


def ablation_study(frames: Iterable[Labelled], params: Params) -> Table:
    """The scores with one part switched off."""
    pipelines = [Pipeline(params.override(changes)) for changes in _ABLATIONS.values()]
    scores = [[score(p.process(frame).labels, labels, frame.depth) for p in pipelines] for _, frame, labels in frames]
    return _score_table(_ABLATIONS, scores)


def camera_study(frames: Iterable[Labelled], params: Params) -> Table:
    """The scores after changes of camera that leave the scene the same."""
    pipeline, scores = Pipeline(params), []
    for _, frame, labels in frames:
        views = [(frame, labels), *(change(frame, labels) for change in CAMERA_CHANGES.values())]
        scores.append([score(pipeline.process(view).labels, truth, view.depth) for view, truth in views])
    return _score_table(["as recorded", *CAMERA_CHANGES], scores)


STUDIES: dict[str, Callable[[Iterable[Labelled], Params], Table]] = {
    "goodness": goodness_study,
    "fixations": fixation_study,
    "ablation": ablation_study,
    "cameras": camera_study,
}


def _score_table(names: Iterable[str], scores: list) -> Table:
    means = 100 * np.mean(scores, axis=0)
    return [["", *SCORE_NAMES], *([name, *(f"{v:.1f}" for v in row)] for name, row in zip(names, means, strict=True))]


def _peaks(saliency: Array) -> Array:
    radius = np.full(saliency.shape, 0.08 * saliency.shape[1], np.float32)
    places = pick_peaks(saliency, np.zeros_like(radius), (radius, _FIRST))
    return np.stack(np.divmod(places, saliency.shape[1])[::-1], axis=1)


def _offsets_from_centre(labels: Array, pixels: Array) -> list[float]:
    """One for each of the first fixations; infinite where it is off the objects or missing."""
    from skimage.measure import regionprops

    regions = {region.label: region for region in regionprops(labels)}
    offsets = [np.inf] * _FIRST
    for rank, (u, v) in enumerate(np.rint(pixels[:_FIRST]).astype(int)):
        if (region := regions.get(labels[v, u])) is not None:
            offsets[rank] = 2 * math.dist((v, u), region.centroid) / region.equivalent_diameter_area
    return offsets
