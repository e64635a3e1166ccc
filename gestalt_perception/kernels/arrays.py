"""New arrays within a kernel. NumPy's own functions are compiled anew for each kind of shape, at 40 ms a time.

These also start on a cache line, since lanes that straddle two take twice the time. A shape is a tuple.
"""

from typing import Any

from numba import extending
from numba.core import cgutils, types
from numba.np.arrayobj import populate_array

intrinsic: Any = extending.intrinsic

_LINE = 64  # bytes


def allocate(context: Any, builder: Any, kind: Any, kinds: Any, sizes: Any) -> Any:
    """Generate the code that makes an array of this type, with these sizes of its axes."""
    shape = [context.cast(builder, size, its, types.intp) for size, its in zip(sizes, kinds, strict=True)]
    item = context.get_data_type(kind.dtype)
    strides = [cgutils.intp_t(context.get_abi_sizeof(item))]
    for size in reversed(shape):
        strides.insert(0, builder.mul(strides[0], size))
    memory = context.nrt.meminfo_alloc_aligned(builder, strides[0], _LINE)
    data, array = context.nrt.meminfo_data(builder, memory), context.make_array(kind)(context, builder)
    return populate_array(array, builder.bitcast(data, item.as_pointer()), shape, strides[1:], strides[-1], memory)


@intrinsic
def empty(_: Any, shape: Any, dtype: Any) -> Any:
    """`np.empty`"""
    kind = types.Array(dtype.instance_type, len(shape), "C")

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return allocate(context, builder, kind, shape, cgutils.unpack_tuple(builder, values[0]))._getvalue()

    return kind(shape, dtype), generate


@intrinsic
def full(_: Any, shape: Any, value: Any, dtype: Any) -> Any:
    """`np.full`"""
    kind = types.Array(dtype.instance_type, len(shape), "C")

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        array = allocate(context, builder, kind, shape, cgutils.unpack_tuple(builder, values[0]))
        item, data = context.cast(builder, values[1], value, kind.dtype), array.data
        with cgutils.for_range(builder, array.nitems) as loop:
            context.pack_value(builder, kind.dtype, item, builder.gep(data, [loop.index]))
        return array._getvalue()

    return kind(shape, value, dtype), generate
