import numba
import numpy as np
import pytest

from gestalt_perception.kernels.arrays import empty, full


@numba.njit
def made(rows):
    return full((rows, 3, 2), -1, np.int32), full((rows,), 1, np.bool_), empty((2, rows), np.float64)


@pytest.mark.parametrize("rows", [0, 5])
def test_new_arrays_are_numpys_but_aligned(rows):
    expected = np.full((rows, 3, 2), -1, np.int32), np.ones(rows, bool), np.empty((2, rows))
    for array, twin in zip(made(rows), expected, strict=True):
        assert (array.shape, array.dtype, array.flags.c_contiguous) == (twin.shape, twin.dtype, True)
        assert array.ctypes.data % 64 == 0
        assert array.dtype == float or (array == twin).all()


def test_an_array_that_is_too_large_is_refused():
    with pytest.raises(MemoryError):
        made(1 << 55)
