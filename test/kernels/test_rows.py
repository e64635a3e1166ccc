import numba
import numpy as np
import pytest

from gestalt_perception.kernels.rows import add_to, put


@numba.njit
def write(table):
    put(table, 0, 1, (2, np.float32(0.5), True))
    add_to(table, np.uint64(1), 0, (np.uint8(200), -1.5))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_mixed_tuple_is_written_to_its_columns_and_no_others(dtype):
    table = np.full((3, 5), 7, dtype)
    write(table)
    assert table.tolist() == [[7, 2, 0.5, 1, 7], [207, 5.5, 7, 7, 7], [7] * 5]


def test_a_table_with_gaps_in_its_rows_is_refused():
    with pytest.raises(numba.TypingError, match="contiguous"):
        write(np.zeros((3, 10))[:, ::2])
