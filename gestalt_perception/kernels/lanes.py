"""Sixteen float32 numbers that a kernel treats as one: a value for each of 16 pixels, edges or units.

Arithmetic, `abs`, `min`, `max` and `math.sqrt` work lane by lane, also with a plain number on one side. A comparison
gives 0 or 1 in each lane, and `&` and `|` combine those. LLVM maps all this onto the registers that the CPU has, so it
serves where a plain loop is too short, or has too many arrays, to be vectorised. A place is a tuple of indices into a
contiguous array of any dtype, and the lanes run along its last axis.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba.core import cgutils, errors, types
from numba.extending import lower_builtin, models, register_model, type_callable

from gestalt_perception.kernels.arrays import allocate, intrinsic
from gestalt_perception.kernels.jit import helper

LANES = 16
Lanes = Any

_INT, _LONG = ir.IntType(32), ir.IntType(64)
_VECTOR = ir.VectorType(ir.FloatType(), LANES)
_ZEROS = _VECTOR([0.0] * LANES)


class _Type(types.Type):
    pass


@register_model(_Type)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _VECTOR)


_LANES = _Type("lanes")


def _shuffle(builder: Any, first: Any, second: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(first, second, ir.VectorType(_INT, len(order))(order))


def _repeat(builder: Any, value: Any) -> Any:
    first = builder.insert_element(ir.VectorType(value.type, LANES)(None), value, _INT(0))
    return _shuffle(builder, first, first, [0] * LANES)


def _vectors(context: Any, builder: Any, kinds: Any, values: Any) -> list[Any]:
    """Each of the values as lanes."""
    return [
        value if kind == _LANES else _repeat(builder, context.cast(builder, value, kind, types.float32))
        for kind, value in zip(kinds, values, strict=True)
    ]


def _define(functions: tuple[Any, ...], emit: Callable[..., Any], count: int = 2) -> None:
    """Teach Numba's own operators and functions to take lanes."""

    def one(a: Any) -> Any:
        return _LANES if a == _LANES else None

    def two(a: Any, b: Any) -> Any:
        return one(a) or one(b)

    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return emit(builder, *_vectors(context, builder, signature.args, arguments))

    mixed = [kinds for other in (types.Number, types.Boolean) for kinds in ((_Type, other), (other, _Type))]
    for function in functions:
        type_callable(function)(lambda _: two if count == 2 else one)
        for kinds in [(_Type, _Type), *mixed] if count == 2 else [(_Type,)]:
            lower_builtin(function, *kinds)(lower)


def _call(builder: Any, name: str, value: Any) -> Any:
    kind = ir.FunctionType(_VECTOR, [_VECTOR])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{LANES}f32"), [value])


def _is_set(builder: Any, value: Any) -> Any:
    return builder.fcmp_unordered("!=", value, _ZEROS)


def _comparison(sign: str) -> Callable[..., Any]:
    return lambda builder, a, b: builder.uitofp(builder.fcmp_ordered(sign, a, b), _VECTOR)


_define((operator.add, operator.iadd), ir.IRBuilder.fadd)
_define((operator.sub, operator.isub), ir.IRBuilder.fsub)
_define((operator.mul, operator.imul), ir.IRBuilder.fmul)
_define((operator.truediv,), ir.IRBuilder.fdiv)
_define((operator.and_,), lambda b, x, y: b.uitofp(b.and_(_is_set(b, x), _is_set(b, y)), _VECTOR))
_define((operator.or_,), lambda b, x, y: b.uitofp(b.or_(_is_set(b, x), _is_set(b, y)), _VECTOR))
_define((min,), lambda b, x, y: b.select(b.fcmp_ordered("<", x, y), x, y))
_define((max,), lambda b, x, y: b.select(b.fcmp_ordered(">", x, y), x, y))
_define((operator.neg,), lambda b, x: b.fsub(_ZEROS, x), 1)
_define((abs,), lambda b, x: _call(b, "fabs", x), 1)
_define((math.sqrt,), lambda b, x: _call(b, "sqrt", x), 1)
_define((math.floor,), lambda b, x: _call(b, "floor", x), 1)
for _name, _sign in {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "==", "ne": "!="}.items():
    _define((getattr(operator, _name),), _comparison(_sign))


def _on_lanes(result: Any, emit: Callable[..., Any], *kinds: Any) -> Any:
    return result(*kinds), lambda context, builder, _, values: emit(builder, *_vectors(context, builder, kinds, values))


@intrinsic
def each(_: Any, value: Any) -> Any:
    """A number in each lane."""
    return _on_lanes(_LANES, lambda _, lanes: lanes, value)


@intrinsic
def counting(_: Any, start: Any) -> Any:
    """start, start + 1, and so on."""
    return _on_lanes(_LANES, lambda builder, lanes: builder.fadd(lanes, _VECTOR([*map(float, range(LANES))])), start)


@intrinsic
def where(_: Any, condition: Any, first: Any, second: Any) -> Any:
    """`first if condition else second`, in each lane."""
    return _on_lanes(_LANES, lambda b, test, x, y: b.select(_is_set(b, test), x, y), condition, first, second)


@intrinsic
def bits(_: Any, condition: Any) -> Any:
    """An integer whose bit k is set where lane k is not 0."""
    whole = ir.IntType(LANES)
    return _on_lanes(types.int64, lambda b, test: b.zext(b.bitcast(_is_set(b, test), whole), _LONG), condition)


@intrinsic
def lowest_bit(_: Any, number: Any) -> Any:
    """The place of the lowest set bit of an integer that is not 0. `number &= number - 1` clears it."""
    return number(number), lambda _, builder, __, values: builder.cttz(values[0], cgutils.true_bit)


@intrinsic
def has_flag(_: Any, flags: Any, flag: Any) -> Any:
    """`flags & flag != 0`, in each lane."""

    def emit(builder: Any, *values: Any) -> Any:
        shared = builder.and_(*(builder.fptosi(value, ir.VectorType(_INT, LANES)) for value in values))
        return builder.uitofp(builder.icmp_unsigned("!=", shared, shared.type(None)), _VECTOR)

    return _on_lanes(_LANES, emit, flags, flag)


def _reduction(combine: Callable[..., Any]) -> Any:
    def emit(builder: Any, lanes: Any) -> Any:
        while (half := lanes.type.count // 2) > 0:
            lanes = combine(builder, *(_shuffle(builder, lanes, lanes, [*range(k, k + half)]) for k in (0, half)))
        return builder.extract_element(lanes, _INT(0))

    def reduce(_: Any, lanes: Any) -> Any:
        return _on_lanes(types.float32, emit, lanes)

    return intrinsic(reduce)


total = _reduction(ir.IRBuilder.fadd)  # the sum of the lanes
most = _reduction(lambda b, x, y: b.select(b.fcmp_ordered(">", x, y), x, y))  # and the largest


class _Place:
    """Where lanes lie in an array, while code is generated."""

    def __init__(self, context: Any, builder: Any, kinds: Any, values: Any, reach: int) -> None:
        if kinds[0].layout != "C" or len(kinds[1]) != kinds[0].ndim:
            raise errors.TypingError("lanes need a contiguous array, and an index for each of its axes")
        array = context.make_array(kinds[0])(context, builder, values[0])
        shape, items = cgutils.unpack_tuple(builder, array.shape), cgutils.unpack_tuple(builder, values[1])
        index = [context.cast(builder, item, kind, types.intp) for item, kind in zip(items, kinds[1], strict=True)]
        if context.enable_boundscheck:
            for k, size in [*zip(index, shape, strict=True)][: None if reach else -1]:
                self.check(context, builder, k, size)
            if reach:
                self.check(context, builder, builder.add(index[-1], index[-1].type(reach - 1)), shape[-1])
        self.builder, self.dtype, self.item = builder, kinds[0].dtype, context.get_data_type(kinds[0].dtype)
        self.first = cgutils.get_item_pointer(context, builder, kinds[0], array, index)
        self.room, self.vector = builder.sub(shape[-1], index[-1]), ir.VectorType(self.item, LANES)

    @staticmethod
    def check(context: Any, builder: Any, index: Any, size: Any) -> None:
        with builder.if_then(builder.icmp_unsigned(">=", index, size), likely=False):
            context.call_conv.return_user_exc(builder, IndexError, ("lanes are out of bounds",))

    def to_lanes(self, items: Any) -> Any:
        if isinstance(self.dtype, types.Float):
            return items if self.dtype == types.float32 else self.builder.fptrunc(items, _VECTOR)
        return (self.builder.sitofp if getattr(self.dtype, "signed", False) else self.builder.uitofp)(items, _VECTOR)

    def to_items(self, lanes: Any) -> Any:
        if isinstance(self.dtype, types.Float):
            return lanes if self.dtype == types.float32 else self.builder.fpext(lanes, self.vector)
        return self.builder.trunc(self.builder.fptosi(lanes, ir.VectorType(_INT, LANES)), self.vector)

    def read(self, first: Any) -> Any:
        return self.builder.load(self.builder.bitcast(first, self.vector.as_pointer()), align=1)

    def write(self, first: Any, items: Any) -> None:
        self.builder.store(items, self.builder.bitcast(first, self.vector.as_pointer()), 1)

    def fits(self) -> Any:
        return self.builder.if_else(self.builder.icmp_signed(">=", self.room, self.room.type(LANES)), likely=True)

    def spare(self) -> Any:
        return cgutils.alloca_once(self.builder, self.item, LANES)

    def copy_rest(self, target: Any, source: Any) -> None:
        zero = self.room.type(0)
        count = self.builder.select(self.builder.icmp_signed(">", self.room, zero), self.room, zero)
        cgutils.raw_memcpy(self.builder, target, source, count, max(getattr(self.dtype, "bitwidth", 8) // 8, 1))


@intrinsic
def load(_: Any, array: Any, place: Any) -> Any:
    """The 16 items from a place on."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        at = _Place(context, builder, signature.args, values, LANES)
        return at.to_lanes(at.read(at.first))

    return _LANES(array, place), generate


@intrinsic
def store(_: Any, array: Any, place: Any, lanes: Any) -> Any:
    """Write lanes, or one number 16 times, from a place on. Integers are rounded towards 0."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        at = _Place(context, builder, signature.args, values, LANES)
        at.write(at.first, at.to_items(*_vectors(context, builder, [lanes], values[2:])))

    return types.void(array, place, lanes), generate


@intrinsic
def load_within(_: Any, array: Any, place: Any) -> Any:
    """`load`, with 0 for what lies past the end of the row."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        at = _Place(context, builder, signature.args, values, 0)
        items, spare = cgutils.alloca_once(builder, at.vector), at.spare()
        with at.fits() as (whole, part):
            with whole:
                builder.store(at.read(at.first), items)
            with part:
                at.write(spare, at.vector(None))
                at.copy_rest(spare, at.first)
                builder.store(at.read(spare), items)
        return at.to_lanes(builder.load(items))

    return _LANES(array, place), generate


@intrinsic
def store_within(_: Any, array: Any, place: Any, lanes: Any) -> Any:
    """`store`, without the lanes that lie past the end of the row."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        at = _Place(context, builder, signature.args, values, 0)
        items, spare = at.to_items(*_vectors(context, builder, [lanes], values[2:])), at.spare()
        with at.fits() as (whole, part):
            with whole:
                at.write(at.first, items)
            with part:
                at.write(spare, items)
                at.copy_rest(at.first, spare)

    return types.void(array, place, lanes), generate


@intrinsic
def gather(_: Any, array: Any, place: Any, offsets: Any) -> Any:
    """The items that lie so many items after a place, where rows follow each other."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        at, whole = _Place(context, builder, signature.args, values, 1), context.make_array(array)
        steps, items = builder.fptosi(values[2], ir.VectorType(_INT, LANES)), at.vector(None)
        for k in map(_INT, range(LANES)):
            step = builder.extract_element(steps, k)
            if context.enable_boundscheck:
                size = whole(context, builder, values[0]).nitems
                at.check(context, builder, builder.sext(step, size.type), size)
            items = builder.insert_element(items, builder.load(builder.gep(at.first, [step])), k)
        return at.to_lanes(items)

    return _LANES(array, place, offsets), generate


@intrinsic
def load_bytes(_: Any, words: Any, place: Any) -> Any:
    """The eight bytes, in the order of memory, of the 16 uint64 items from a place on."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        at = _Place(context, builder, signature.args, values, LANES)
        whole, ints = builder.bitcast(at.read(at.first), ir.VectorType(_INT, 2 * LANES)), ir.VectorType(_INT, LANES)
        halves = [_shuffle(builder, whole, whole, [*range(k, 2 * LANES, 2)]) for k in (0, 1)]
        shifted = [builder.lshr(half, ints([k] * LANES)) for half in halves for k in (0, 8, 16, 24)]
        parts = [builder.sitofp(builder.and_(part, ints([255] * LANES)), _VECTOR) for part in shifted]
        return context.make_tuple(builder, signature.return_type, parts)

    return types.UniTuple(_LANES, 8)(words, place), generate


@intrinsic
def put_lanes(_: Any, table: Any, place: Any, rows: Any) -> Any:
    """`store` each of a tuple, the first at a place and the others in the rows below it."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        at = _Place(context, builder, signature.args, values, LANES)
        *_, height, width = cgutils.unpack_tuple(builder, context.make_array(table)(context, builder, values[0]).shape)
        row = context.cast(builder, builder.extract_value(values[1], len(place) - 2), place[-2], types.intp)
        at.check(context, builder, builder.add(row, row.type(len(rows) - 1)), height)
        for k, lanes in enumerate(_vectors(context, builder, rows, cgutils.unpack_tuple(builder, values[2]))):
            at.write(builder.gep(at.first, [builder.mul(width, width.type(k))]), at.to_items(lanes))

    return types.void(table, place, rows), generate


@intrinsic
def transpose(_: Any, table: Any, place: Any) -> Any:
    """Mirror the 16 rows from a place on, in a table with 16 columns."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        at = _Place(context, builder, signature.args, values, LANES)
        starts = [builder.gep(at.first, [_INT(LANES * k)]) for k in range(LANES)]
        rows = [at.read(start) for start in starts]
        # Squares of four are mirrored first, and then moved whole: AVX2 has single instructions only for those.
        zips = [[k // 4 * 4 + first + k % 4 // 2 + LANES * (k % 2) for k in range(LANES)] for first in (0, 2)]
        for _ in range(2):
            pairs = [(rows[k], rows[k + 2]) for k in range(LANES) if not k & 2]
            rows = [_shuffle(builder, *pair, order) for pair in pairs for order in zips]
        for bit in (4, 8):
            swaps = [[k & ~bit | own | LANES * bool(k & bit) for k in range(LANES)] for own in (0, bit)]
            rows = [_shuffle(builder, rows[k & ~bit], rows[k | bit], swaps[bool(k & bit)]) for k in range(LANES)]
        for start, row in zip(starts, rows, strict=True):
            at.write(start, row)

    return types.void(table, place), generate


@helper
def padded(count: int) -> int:
    """The next multiple of 16."""
    return (count + LANES - 1) // LANES * LANES


@intrinsic
def new_table(_: Any, rows: Any, columns: Any) -> Any:
    """`empty((rows, columns), f32)`"""
    kind = types.Array(types.float32, 2, "C")
    return kind(rows, columns), lambda context, builder, _, sizes: allocate(
        context, builder, kind, (rows, columns), sizes
    )._getvalue()
