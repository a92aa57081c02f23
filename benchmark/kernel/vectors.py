"""Sixteen floats as one value, which LLVM spreads over whatever registers the processor has.

Every array of numbers in the kernel is a matrix in panels: of shape (panels, rows, 16), with
column c at [c // 16, :, c % 16]. Every sum is taken in one fixed order, so the
processor's own width has no effect on a result.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable
from numpy.typing import NDArray

from peanobench.kernel.compiling import FEATURES

LANES = 16
# The rows whose sums a matrix product keeps in registers: as many as fit beside its operands.
TILE = 8 if "+avx512f" in FEATURES else 4

Vector = Any
"""In arithmetic, a number stands for sixteen copies of itself."""

Panels = NDArray[np.float32]

_FLOATS = ir.VectorType(ir.FloatType(), LANES)
_ZEROS = _FLOATS(None)


class _VectorType(types.Type):
    pass


_VECTOR = _VectorType("Vector")


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _FLOATS)


def _as_vector(context: Any, builder: Any, kind: Any, value: Any) -> Any:
    if kind == _VECTOR:
        return value
    first = ir.IntType(32)(0)
    number = context.cast(builder, value, kind, types.float32)
    holder = builder.insert_element(_FLOATS(ir.Undefined), number, first)
    return builder.shuffle_vector(holder, holder, ir.VectorType(first.type, LANES)(None))


def _lanewise(emit: Callable[..., Any], *kinds: Any) -> tuple[Any, Any]:
    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        pairs = zip(kinds, values, strict=True)
        return emit(builder, *(_as_vector(context, builder, *pair) for pair in pairs))

    return _VECTOR(*kinds), generate


def _llvm(name: str) -> Callable[..., Any]:
    def emit(builder: Any, *vectors: Any) -> Any:
        kind = ir.FunctionType(_FLOATS, [_FLOATS] * len(vectors))
        function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{LANES}f32")
        return builder.call(function, vectors)

    return emit


def _define(symbol: Callable[[Any, Any], Any], emit: Callable[..., Any]) -> None:
    @type_callable(symbol)
    def result(_: Any) -> Any:
        return lambda left, right: _VECTOR if _VECTOR in (left, right) else None

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _lanewise(emit, *signature.args)[1](context, builder, signature, values)

    for kinds in (_VECTOR, _VECTOR), (_VECTOR, types.Number), (types.Number, _VECTOR):
        lower_builtin(symbol, *kinds)(generate)


_define(operator.add, ir.IRBuilder.fadd)
_define(operator.sub, ir.IRBuilder.fsub)
_define(operator.mul, ir.IRBuilder.fmul)
_define(operator.truediv, ir.IRBuilder.fdiv)


@intrinsic
def spread(_: Any, number: Any) -> Vector:
    return _lanewise(lambda _, vector: vector, number)


@intrinsic
def fma(_: Any, left: Any, right: Any, addend: Any) -> Vector:
    """left * right + addend, rounded once on any processor that can."""
    return _lanewise(_llvm("fmuladd"), left, right, addend)


@intrinsic
def root(_: Any, vector: Any) -> Vector:
    return _lanewise(_llvm("sqrt"), vector)


@intrinsic
def clamp(_: Any, vector: Any, low: Any, high: Any) -> Vector:
    """NaN stays NaN, so that divergence shows."""

    def emit(builder: Any, vector: Any, low: Any, high: Any) -> Any:
        vector = builder.select(builder.fcmp_ordered("<", high, vector), high, vector)
        return builder.select(builder.fcmp_ordered(">", low, vector), low, vector)

    return _lanewise(emit, vector, low, high)


@intrinsic
def relu(_: Any, vector: Any) -> Vector:
    def emit(builder: Any, vector: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", _ZEROS, vector), _ZEROS, vector)

    return _lanewise(emit, vector)


@intrinsic
def through_relu(_: Any, slope: Any, output: Any) -> Vector:
    def emit(builder: Any, slope: Any, output: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", output, _ZEROS), slope, _ZEROS)

    return _lanewise(emit, slope, output)


@intrinsic
def lane_sum(_: Any, vector: Any) -> Vector:
    """The sum of its lanes, in each of them."""

    def emit(builder: Any, vector: Any) -> Any:
        for apart in 8, 4, 2, 1:
            partners = ir.VectorType(ir.IntType(32), LANES)([at ^ apart for at in range(LANES)])
            vector = builder.fadd(vector, builder.shuffle_vector(vector, vector, partners))
        return vector

    return _lanewise(emit, vector)


def _address(context: Any, builder: Any, kinds: Any, values: Any) -> Any:
    array = context.make_array(kinds[0])(context, builder, values[0])
    panel, row = (context.cast(builder, values[at], kinds[at], types.intp) for at in (1, 2))
    rows = builder.extract_value(array.shape, 1)
    first = builder.bitcast(array.data, _FLOATS.as_pointer())
    return builder.gep(first, [builder.add(builder.mul(panel, rows), row)])


@intrinsic
def load(_: Any, matrix: Any, panel: Any, row: Any) -> Vector:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, signature.args, values), align=4)

    return _VECTOR(matrix, panel, row), generate


@intrinsic
def store(_: Any, matrix: Any, panel: Any, row: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        vector = _as_vector(context, builder, value, values[3])
        builder.store(vector, _address(context, builder, signature.args, values), align=4)

    return types.none(matrix, panel, row, value), generate


_TILE = types.UniTuple(_VECTOR, TILE)


@intrinsic
def load_tile(_: Any, matrix: Any, panel: Any, row: Any) -> Any:
    """The vectors of `TILE` rows, from `row` down."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        first = _address(context, builder, signature.args, values)
        rows = [builder.load(cgutils.gep(builder, first, at), align=4) for at in range(TILE)]
        return context.make_tuple(builder, _TILE, rows)

    return _TILE(matrix, panel, row), generate


@intrinsic
def store_tile(_: Any, matrix: Any, panel: Any, row: Any, tile: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        first = _address(context, builder, signature.args, values)
        for at, vector in enumerate(cgutils.unpack_tuple(builder, values[3])):
            builder.store(vector, cgutils.gep(builder, first, at), align=4)

    return types.none(matrix, panel, row, tile), generate


@intrinsic
def add_outer(
    _: Any, matrix: Any, panel: Any, row: Any, lane: Any, step: Any, vector: Any, tile: Any
) -> Any:
    """`tile`, plus `vector` times a number for each of its rows.

    Those start at matrix[panel, row, lane], and lie `step` apart in memory.
    """

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        first = _address(context, builder, signature.args, values)
        numbers = builder.bitcast(first, ir.FloatType().as_pointer())
        start, apart, factor, sums = values[3:]
        numbers, rows = builder.gep(numbers, [start]), []
        for at, total in enumerate(cgutils.unpack_tuple(builder, sums)):
            number = builder.load(builder.gep(numbers, [builder.mul(apart, apart.type(at))]))
            copies = _as_vector(context, builder, types.float32, number)
            rows.append(_llvm("fmuladd")(builder, copies, factor, total))
        return context.make_tuple(builder, _TILE, rows)

    return _TILE(matrix, panel, row, types.intp, types.intp, vector, tile), generate
