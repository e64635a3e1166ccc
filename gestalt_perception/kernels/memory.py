"""Asking for memory before a kernel needs it. The CPU foresees a pass over an image, but not a walk along a border."""

from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic

_READ, _KEEP, _DATA = 0, 3, 1


def _prefetch(_: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        first = context.make_array(array)(context, builder, values[0]).data
        item = builder.gep(first, [context.cast(builder, values[1], index, types.intp)])
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        function = builder.module.declare_intrinsic("llvm.prefetch", [cgutils.voidptr_t], kind)
        builder.call(function, [builder.bitcast(item, cgutils.voidptr_t), *map(cgutils.int32_t, (_READ, _KEEP, _DATA))])

    return types.void(array, index), generate


# prefetch(array, i) starts to load the cache line of array.flat[i]. An index beyond the array does no harm.
prefetch: Any = intrinsic(_prefetch)
