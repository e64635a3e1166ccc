import numpy as np
import pytest

from gestalt_perception.goodness.measures import _pair_sum


@pytest.mark.parametrize("sign", [-1, 1])
def test_the_sum_over_pairs_of_elements_equals_its_naive_twin(sign):
    x, y, angle, strength = np.random.default_rng(0).random((4, 3, 40), np.float32) * 30
    area, line = np.float32([20, 300, 900]), (x + 1j * y)[:, None] - (x + 1j * y)[..., None]
    first, second = angle[..., None] - np.angle(line), angle[:, None] - np.angle(line)
    terms = (np.cos(first - sign * second) * np.sin(first) * np.sin(second)) ** 2 * strength[:, None]
    apart = abs(line) / np.sqrt(area)[:, None, None]
    mean = (terms * strength[..., None] * ((apart > 0.2) & (apart < 3))).mean(axis=(1, 2))
    found = _pair_sum(np.array([x, y]), np.array([np.cos(angle), np.sin(angle)]), strength, area, sign < 0)
    np.testing.assert_allclose(2 * found / (1 - found), mean, rtol=1e-3)
