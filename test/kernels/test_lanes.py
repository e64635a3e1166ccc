import math

import numba
import numpy as np
import pytest

from gestalt_perception.kernels import lanes as v
from gestalt_perception.kernels.memory import read_word

A, B = np.random.default_rng(0).standard_normal((2, 16), np.float32)


def test_arithmetic_is_numpys():
    @numba.njit
    def work(first, second, out):
        a, b = v.load(first, (0,)), v.load(second, (0,))
        rows = (
            (a + 1) * b - 2.5 / a, -abs(a), min(a, 0) + max(a, b), math.sqrt(a * a), math.floor(a),
            ((a > b) & (b <= 0)) | (a == a * b), v.where(a < 0, b, 7), v.counting(3), v.has_flag(v.counting(0), 4),
        )  # fmt: skip
        v.put_lanes(out, (0, 0), rows)
        return v.total(a), v.most(a), v.bits(a > 0), v.lowest_bit(40)

    out = np.empty((9, 16), np.float32)
    assert work(A, B, out) == pytest.approx((A.sum(), A.max(), (A > 0) @ 2 ** np.arange(16), 3), rel=1e-5)
    expected = (
        (A + 1) * B - 2.5 / A, -abs(A), np.minimum(A, 0) + np.maximum(A, B), abs(A), np.floor(A),
        (A > B) & (B <= 0), np.where(A < 0, B, 7), np.arange(3, 19), np.arange(16) & 4 > 0,
    )  # fmt: skip
    np.testing.assert_allclose(out, expected, rtol=1e-5)


@pytest.mark.parametrize("dtype", [np.uint8, np.int32, np.float64])
def test_the_end_of_a_row_is_respected(dtype):
    @numba.njit
    def work(table, out):
        v.store(out, (0, 0), v.load_within(table, (0, 10)))
        v.store(out, (1, 0), v.gather(table, (0, 0), 3 * v.counting(0)))
        v.store_within(table, (1, 15), v.counting(1.5))

    table, out = np.arange(200, 140, -1).astype(dtype).reshape(3, 20), np.empty((2, 16), np.float32)
    before = table.copy()
    work(table, out)
    np.testing.assert_array_equal(out, [[*before[0, 10:], *[0] * 6], before.ravel()[:48:3]])
    before[1, 15:] = np.arange(1.5, 6)
    np.testing.assert_array_equal(table, before)


def test_a_block_is_transposed_in_place():
    @numba.njit
    def work(values):
        table = v.new_table(32, 16)
        for k in range(32):
            v.store(table, (k, 0), v.load(values, (k, 0)))
        v.transpose(table, (16, 0))
        return table

    values = np.arange(512, dtype=np.float32).reshape(32, 16)
    table = work(values)
    np.testing.assert_array_equal(table, np.vstack([values[:16], values[16:].T]))
    assert table.ctypes.data % 64 == 0


@pytest.mark.skipif(numba.config.BOUNDSCHECK == 0, reason="NUMBA_BOUNDSCHECK=0 overrides a kernel's own option")
def test_indices_are_checked_on_request():
    with pytest.raises(IndexError):
        numba.njit(boundscheck=True)(lambda values: v.total(v.load(values, (1,))))(A)


def test_bytes_are_read_from_any_place_up_to_the_last():
    @numba.njit
    def work(image, words, out):
        for i in range(16):
            words[i] = read_word(image, 7 + 3 * i)
        v.put_lanes(out, (0, 0), v.load_bytes(words, (0,)))

    image, out = np.random.default_rng(0).integers(256, size=(4, 5, 3), dtype=np.uint8), np.empty((8, 16))
    work(image, np.empty(16, np.uint64), out)
    np.testing.assert_array_equal(out.T, np.lib.stride_tricks.sliding_window_view(image.ravel(), 8)[7::3])
