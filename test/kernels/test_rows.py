import numba
import numpy as np
import pytest

from gestalt_perception.kernels.rows import add_to, put, put_cues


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


@pytest.mark.parametrize("declared", [2, 4])
def test_a_kernel_that_writes_more_or_fewer_cues_than_are_declared_fails(declared):
    describe = numba.njit(lambda table: put_cues(table, 0, 0, (1.0, 2.0, 3.0)))
    describe(np.zeros((2, 3)))
    with pytest.raises(IndexError, match="writes 3 cues"):
        describe(table := np.zeros((2, declared)))
    assert not table.any()


@pytest.mark.skipif(numba.config.BOUNDSCHECK == 0, reason="NUMBA_BOUNDSCHECK=0 overrides a kernel's own option")
@pytest.mark.parametrize(("row", "start"), [(2, 0), (0, 2)])
def test_index_checks_cover_these_writes(row, start):
    with pytest.raises(IndexError):
        numba.njit(boundscheck=True)(lambda table, i, k: add_to(table, i, k, (1.0, 2.0)))(np.zeros((2, 3)), row, start)
