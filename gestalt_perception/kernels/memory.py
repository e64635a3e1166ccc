"""Memory below the level of an array's items."""

from typing import Any

from llvmlite import ir
from numba.core import cgutils, types

from gestalt_perception.kernels.arrays import intrinsic

_READ, _KEEP, _DATA = 0, 3, 1


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    first = context.make_array(signature.args[0])(context, builder, values[0]).data
    return builder.gep(first, [context.cast(builder, values[1], signature.args[1], types.intp)])


@intrinsic
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Start to load `array.flat[index]`, for a walk that the CPU cannot foresee. An index beyond it does no harm."""

    def generate(context: Any, builder: Any, *call: Any) -> None:
        item = builder.bitcast(_address(context, builder, *call), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        function = builder.module.declare_intrinsic("llvm.prefetch", [cgutils.voidptr_t], kind)
        builder.call(function, [item, *map(cgutils.int32_t, (_READ, _KEEP, _DATA))])

    return types.void(array, index), generate


@intrinsic
def read_word(_: Any, array: Any, index: Any) -> Any:
    """The eight bytes from `array.flat[index]` on, as one uint64. Nothing checks that they lie within the array."""
    return types.uint64(array, index), lambda context, builder, *call: builder.load(
        builder.bitcast(_address(context, builder, *call), ir.IntType(64).as_pointer()), align=1
    )
