"""Writing a tuple into a row of a table, within a kernel.

A loop over a tuple compiles to a jump for each item, which costs more than working the items out.
"""

from typing import Any

from llvmlite import ir
from numba.core import cgutils, errors, types
from numba.extending import intrinsic


def _writer(adds: bool, fills: bool = False) -> Any:
    def write(_: Any, table: Any, row: Any, start: Any, values: Any) -> Any:
        if (table.ndim, table.layout) != (2, "C") or (adds and not isinstance(table.dtype, types.Float)):
            raise errors.TypingError("the table must be a contiguous 2D array, of floats if they are added to")

        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            array = context.make_array(table)(context, builder, arguments[0])
            place = [context.cast(builder, arguments[k], signature.args[k], types.intp) for k in (1, 2)]
            rows, columns = cgutils.unpack_tuple(builder, array.shape)
            end = builder.add(place[1], columns.type(len(values)))
            if fills:
                with builder.if_then(builder.icmp_signed("!=", end, columns), likely=False):
                    message = f"a kernel writes {len(values)} cues, which is not the number that is declared"
                    context.call_conv.return_user_exc(builder, IndexError, (message,))
            if context.enable_boundscheck:
                cgutils.do_boundscheck(context, builder, place[0], rows)
                cgutils.do_boundscheck(context, builder, builder.sub(end, end.type(1)), columns)
            vector = ir.VectorType(context.get_data_type(table.dtype), len(values))(ir.Undefined)
            for k, (item, kind) in enumerate(zip(cgutils.unpack_tuple(builder, arguments[3]), values, strict=True)):
                item = context.cast(builder, item, kind, table.dtype)
                vector = builder.insert_element(vector, item, ir.IntType(32)(k))
            first = cgutils.get_item_pointer(context, builder, table, array, place)
            target, size = builder.bitcast(first, vector.type.as_pointer()), table.dtype.bitwidth // 8
            builder.store(builder.fadd(builder.load(target, align=size), vector) if adds else vector, target, size)
            return context.get_dummy_value()

        return types.void(table, row, start, values), generate

    return intrinsic(write)


put = _writer(adds=False)  # put(table, i, k, values) is table[i, k : k + len(values)] = values
add_to = _writer(adds=True)  # the same with +=
put_cues = _writer(adds=False, fills=True)  # like put, but always checks that the values end where the row does
