"""The steps of gradient descent: Adam in the eigenbasis of each layer's gradients (SOAP, Vyas et al. 2024).

Cues are strongly correlated, and in that basis they are not, so it needs fewer passes than plain Adam.
"""

import numpy as np

from gestalt_perception.kernels.jit import f32
from gestalt_perception.types import Array

_MOMENTUM, _MEMORY = 0.05, 100  # share of each gradient in the mean, and steps that the squares are taken over
_RENEWAL = 40  # steps between two eigendecompositions
_DECAY = 0.1  # of the weights, at a rate of 1
_TINY = 1e-12


class Descent:
    """Changes one layer in place."""

    def __init__(self, layer: Array) -> None:
        self._layer, self._steps = layer, 0
        self._mean, self._square = np.zeros_like(layer), np.zeros_like(layer)
        self._covariances = [np.zeros((size, size), f32) for size in layer.shape]
        self._bases = [np.eye(size, dtype=f32) for size in layer.shape]

    def step(self, gradient: Array, rate: float) -> None:
        """Go down this gradient, and let the weights decay."""
        self._steps += 1
        share = f32(1 / min(self._steps, _MEMORY))
        for covariance, product in zip(self._covariances, (gradient @ gradient.T, gradient.T @ gradient), strict=True):
            covariance += share * (product + f32(_TINY) - covariance)  # never denormal, which would slow every step
        if self._steps % _RENEWAL == 1:
            self._bases = [np.ascontiguousarray(np.linalg.eigh(c.astype(float))[1], f32) for c in self._covariances]
        left, right = self._bases
        self._mean += f32(_MOMENTUM) * (gradient + f32(_TINY) - self._mean)
        self._square += share * ((left.T @ gradient @ right) ** 2 + f32(_TINY) - self._square)
        turned = (left.T @ self._mean @ right) / np.sqrt(self._square + f32(1e-6) * self._square.mean())
        self._layer -= f32(rate) * (left @ turned @ right.T + f32(_DECAY) * self._layer)
