"""Saliency against where people look, and the centre-surround model that the slides compare with."""

from collections.abc import Callable, Sequence
from pathlib import Path

import cv2
import numpy as np

from gestalt_perception.io.images import read_array, read_image
from gestalt_perception.types import Array, InputError

_BLUR = 0.02  # of the image's width; every map gets it


def centre_surround(color: Array) -> Array:
    """Contrast of lightness and colour between centres and their surrounds, at three scales (after Itti and Koch)."""
    height, width = color.shape[:2]
    small = cv2.resize(color, (160, round(160 * height / width)), interpolation=cv2.INTER_AREA)
    lab = cv2.cvtColor(small, cv2.COLOR_RGB2Lab).astype(np.float32)
    contrasts = [cv2.GaussianBlur(lab, (0, 0), s) - cv2.GaussianBlur(lab, (0, 0), 6 * s) for s in (1, 2, 4)]
    return cv2.resize(np.linalg.norm(contrasts, axis=3).sum(axis=0), (width, height))


def list_photographs(folder: Path) -> list[Path]:
    """Each NAME.jpg that has a NAME.png, which is non-zero where someone looked."""
    paths = [path for path in sorted(folder.iterdir()) if path.suffix == ".jpg" and path.with_suffix(".png").exists()]
    if len(paths) < 2:
        raise InputError(f"{folder} needs two or more photographs NAME.jpg, each with its eye fixations in NAME.png")
    return paths


def gaze_scores(paths: Sequence[Path], saliency: Callable[[Array], Array]) -> tuple[float, float]:
    """The mean shuffled AUC, whose negatives are the other photographs' fixations, and the mean NSS."""
    from scipy.stats import mannwhitneyu

    looks = []
    for path in paths:
        looked = np.atleast_3d(read_array(path.with_suffix(".png"))).any(axis=2)
        if not looked.any():
            raise InputError(f"{path.with_suffix('.png')} marks no eye fixation")
        looks.append((np.argwhere(looked) + 0.5) / looked.shape)
    scores = []
    for index, path in enumerate(paths):
        values = saliency(read_image(path))
        values = cv2.GaussianBlur(values, (0, 0), _BLUR * values.shape[1])
        others = np.concatenate(looks[:index] + looks[index + 1 :])
        here, elsewhere = (values[tuple((places * values.shape).astype(int).T)] for places in (looks[index], others))
        auc = mannwhitneyu(here, elsewhere).statistic / (len(here) * len(elsewhere))
        scores.append((auc, (here.mean() - values.mean()) / (values.std() + 1e-12)))
    auc, nss = np.mean(scores, axis=0)
    return auc, nss
