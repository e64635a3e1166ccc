"""One layer of a network, within a kernel. On such narrow matrices it is faster than BLAS, and keeps to the cache."""

import numpy as np
from numba.core import codegen, config

from gestalt_perception.kernels import Array
from gestalt_perception.kernels.jit import f32, helper, loop_helper, unsigned
from gestalt_perception.kernels.lanes import (
    LANES,
    Lanes,
    each,
    load,
    load_within,
    new_table,
    padded,
    store,
    store_within,
    total,
)

NO_FLOOR = f32(-np.inf)
ROWS = 6  # that are multiplied at once: their sums fill the registers of AVX2 and of NEON

_ASKED = vars(config)["CPU_FEATURES"]
_FEATURES = codegen.get_host_cpu_features() if _ASKED is None else _ASKED
_IS_WIDE = "+avx512f" in _FEATURES  # its registers hold the sums of twice as many columns


@helper
def in_lanes(layer: Array) -> Array:
    """A layer as `multiply` takes it: aligned, and with columns of zeros up to whole lanes."""
    weights = new_table(len(layer), padded(layer.shape[1]))
    for k in range(len(layer)):
        for column in range(0, layer.shape[1], LANES):
            store(weights, (k, column), load_within(layer, (k, column)))
    return weights


@loop_helper
def multiply(values: Array, first: int, count: int, weights: Array, floor: float, out: Array) -> None:
    """out[:count] = max(values[first : first + count] @ weights[:-1] + weights[-1], floor)"""
    inputs, last = len(weights) - 1, first + count - 1
    for i in range(first, first + count, ROWS):
        rows = (
            unsigned(i), unsigned(min(i + 1, last)), unsigned(min(i + 2, last)),
            unsigned(min(i + 3, last)), unsigned(min(i + 4, last)), unsigned(min(i + 5, last)),
        )  # fmt: skip
        column = 0
        while column < out.shape[1]:
            is_double = _IS_WIDE and column + LANES < out.shape[1]
            other = column + LANES * is_double
            a, b = load(weights, (inputs, column)), load(weights, (inputs, other))
            left, right = (a, a, a, a, a, a), (b, b, b, b, b, b)
            for k in range(unsigned(inputs)):
                left = _add_products(left, values, rows, k, load(weights, (k, column)))
                if is_double:
                    right = _add_products(right, values, rows, k, load(weights, (k, other)))
            for k in range(ROWS):
                store_within(out, (min(i + k, last) - first, column), max(left[k], floor))
                if is_double:
                    store_within(out, (min(i + k, last) - first, other), max(right[k], floor))
            column = other + LANES


@loop_helper
def _add_products(sums: tuple[Lanes, ...], values: Array, rows: tuple[int, ...], k: int, w: Lanes) -> tuple[Lanes, ...]:
    a, b, c, d, e, f = sums
    return (
        a + w * values[rows[0], k], b + w * values[rows[1], k], c + w * values[rows[2], k],
        d + w * values[rows[3], k], e + w * values[rows[4], k], f + w * values[rows[5], k],
    )  # fmt: skip


@loop_helper
def read_out(values: Array, i: int, layer: Array) -> float:
    """values[i] @ layer[:-1] + layer[-1], for the weights of one output."""
    sums = each(0)
    for k in range(0, values.shape[1], LANES):
        sums += load_within(values, (i, k)) * load_within(layer, (k,))
    return total(sums) + layer[-1]
