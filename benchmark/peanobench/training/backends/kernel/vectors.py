"""A SIMD vector type for Numba: sixteen float32 values that one operation handles together.

Each of the sixteen places in a vector is a lane. LLVM maps a vector onto whatever registers the
processor has. Every sum is taken in one fixed order, so their width has no effect on a result.

The kernel stores a matrix as panels: strips of 16 columns, in which each row is one vector. The
array has shape (panels, rows, 16), with column c at [c // 16, :, c % 16]. A tile is `TILE`
consecutive rows of one panel.

A function marked `@intrinsic` generates LLVM code, and only compiled code can call it. Numba
supplies its first argument, so a caller writes `fma(left, right, addend)`.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable
from numpy.typing import NDArray

from peanobench.compiling import FEATURES, compiled

LANES = 16
LOG2_E = math.log2(math.e)
# The rows whose sums a matrix product keeps in registers: as many as fit beside its operands.
TILE = 8 if "+avx512f" in FEATURES else 4

Vector = Any
"""Sixteen floats. In arithmetic with a vector, a scalar is broadcast to all lanes."""

Panels = NDArray[np.float32]
"""A matrix of shape (panels, rows, 16), or several of them along leading axes."""

_FLOATS = ir.VectorType(ir.FloatType(), LANES)
_ZEROS = _FLOATS(None)
_LANE_NUMBERS = _FLOATS([float(lane) for lane in range(LANES)])
# A float32's bits below its exponent, which has a bias of 127.
MANTISSA = 23
_ROUNDER = 1.5 * 2**MANTISSA + 127


class _VectorType(types.Type):
    pass


_VECTOR = _VectorType("Vector")


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _FLOATS)


def _as_vector(context: Any, builder: Any, kind: Any, value: Any) -> Any:
    """Generate code that broadcasts `value` if it is a scalar."""
    if kind == _VECTOR:
        return value
    first = ir.IntType(32)(0)
    number = context.cast(builder, value, kind, types.float32)
    holder = builder.insert_element(_FLOATS(ir.Undefined), number, first)
    return builder.shuffle_vector(holder, holder, ir.VectorType(first.type, LANES)(None))


def _lanewise(build: Callable[..., Any], *kinds: Any) -> tuple[Any, Any]:
    """The signature and code generator of an operation on vectors, as `@intrinsic` wants them."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        pairs = zip(kinds, values, strict=True)
        return build(builder, *(_as_vector(context, builder, *pair) for pair in pairs))

    return _VECTOR(*kinds), generate


def _llvm(name: str) -> Callable[..., Any]:
    """A builder of calls to the LLVM intrinsic `name`."""

    def build(builder: Any, *vectors: Any) -> Any:
        kind = ir.FunctionType(_FLOATS, [_FLOATS] * len(vectors))
        function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{LANES}f32")
        return builder.call(function, vectors)

    return build


def _define_operator(symbol: Callable[[Any, Any], Any], build: Callable[..., Any]) -> None:
    """Define a binary Python operator for two vectors, or for a vector and a scalar."""

    @type_callable(symbol)
    def result(_: Any) -> Any:
        return lambda left, right: _VECTOR if _VECTOR in (left, right) else None

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _lanewise(build, *signature.args)[1](context, builder, signature, values)

    for kinds in (_VECTOR, _VECTOR), (_VECTOR, types.Number), (types.Number, _VECTOR):
        lower_builtin(symbol, *kinds)(generate)


_define_operator(operator.add, ir.IRBuilder.fadd)
_define_operator(operator.sub, ir.IRBuilder.fsub)
_define_operator(operator.mul, ir.IRBuilder.fmul)
_define_operator(operator.truediv, ir.IRBuilder.fdiv)


@intrinsic
def broadcast(_: Any, number: Any) -> Vector:
    """A vector with `number` in every lane."""
    return _lanewise(lambda _, vector: vector, number)


@intrinsic
def fma(_: Any, left: Any, right: Any, addend: Any) -> Vector:
    """Fused multiply-add: left * right + addend, rounded once on any processor that can."""
    return _lanewise(_llvm("fmuladd"), left, right, addend)


@intrinsic
def sqrt(_: Any, vector: Any) -> Vector:
    return _lanewise(_llvm("sqrt"), vector)


@intrinsic
def clamp(_: Any, vector: Any, low: Any, high: Any) -> Vector:
    """Limit each lane to [low, high]. NaN stays NaN, so that divergence is noticed."""

    def build(builder: Any, vector: Any, low: Any, high: Any) -> Any:
        vector = builder.select(builder.fcmp_ordered("<", high, vector), high, vector)
        return builder.select(builder.fcmp_ordered(">", low, vector), low, vector)

    return _lanewise(build, vector, low, high)


@intrinsic
def maximum(_: Any, left: Any, right: Any) -> Vector:
    """The greater in each lane, and `right` where either is NaN."""

    def build(builder: Any, left: Any, right: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", left, right), left, right)

    return _lanewise(build, left, right)


@intrinsic
def _shifted_to_exponent(_: Any, vector: Any) -> Vector:
    def build(builder: Any, vector: Any) -> Any:
        integers = ir.VectorType(ir.IntType(32), LANES)
        bits = builder.shl(builder.bitcast(vector, integers), integers([MANTISSA] * LANES))
        return builder.bitcast(bits, _FLOATS)

    return _lanewise(build, vector)


@compiled
def exp2(x: Vector) -> Vector:
    """2^x for x up to 127, within a factor 1 + 3e-7. From -127 down it is 0."""
    x = maximum(-127.0, x)
    # Adding so much rounds x to a whole number, and leaves that and its bias in the lowest bits.
    rounded = x + _ROUNDER
    rest = x - (rounded - _ROUNDER)
    # The Taylor series of 2^rest, whose terms are (rest log 2)^k / k!.
    series = fma(fma(fma(1.540353e-4, rest, 1.3333558e-3), rest, 9.618129e-3), rest, 5.550411e-2)
    series = fma(fma(fma(series, rest, 0.2402265), rest, 0.6931472), rest, 1.0)
    return series * _shifted_to_exponent(rounded)


@compiled
def relu(vector: Vector) -> Vector:
    return maximum(0.0, vector)


@intrinsic
def relu_backward(_: Any, grad: Any, output: Any) -> Vector:
    """The gradient at a ReLU's input: `grad` where its `output` is positive, and 0 elsewhere."""

    def build(builder: Any, grad: Any, output: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", output, _ZEROS), grad, _ZEROS)

    return _lanewise(build, grad, output)


@intrinsic
def lane_sum(_: Any, vector: Any) -> Vector:
    """The sum of all lanes, broadcast to every lane."""

    def build(builder: Any, vector: Any) -> Any:
        for stride in 8, 4, 2, 1:
            vector = builder.fadd(vector, _exchanged(builder, vector, stride))
        return vector

    return _lanewise(build, vector)


@intrinsic
def first_lane(_: Any, vector: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.extract_element(values[0], ir.IntType(32)(0))

    return types.float32(vector), generate


@intrinsic
def lane_numbers(_: Any) -> Vector:
    """0, 1, ..., 15."""
    return _lanewise(lambda _: _LANE_NUMBERS)


@intrinsic
def swap_pairs(_: Any, vector: Any) -> Vector:
    """Exchange each even lane with the next."""
    return _lanewise(lambda builder, vector: _exchanged(builder, vector, 1), vector)


def _exchanged(builder: Any, vector: Any, stride: int) -> Any:
    partners = ir.VectorType(ir.IntType(32), LANES)([at ^ stride for at in range(LANES)])
    return builder.shuffle_vector(vector, vector, partners)


def _address(context: Any, builder: Any, kinds: Any, values: Any) -> Any:
    """Generate a pointer to matrix[panel, row] from the first three arguments, without checks."""
    array = context.make_array(kinds[0])(context, builder, values[0])
    panel, row = (context.cast(builder, values[at], kinds[at], types.intp) for at in (1, 2))
    rows = builder.extract_value(array.shape, 1)
    first = builder.bitcast(array.data, _FLOATS.as_pointer())
    return builder.gep(first, [builder.add(builder.mul(panel, rows), row)])


@intrinsic
def load(_: Any, matrix: Any, panel: Any, row: Any) -> Vector:
    """The vector matrix[panel, row]."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, signature.args, values), align=4)

    return _VECTOR(matrix, panel, row), generate


@intrinsic
def store(_: Any, matrix: Any, panel: Any, row: Any, value: Any) -> Any:
    """Set matrix[panel, row] to a vector or a scalar."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        vector = _as_vector(context, builder, value, values[3])
        builder.store(vector, _address(context, builder, signature.args, values), align=4)

    return types.none(matrix, panel, row, value), generate


def _unaligned(context: Any, builder: Any, kinds: Any, values: Any) -> Any:
    """Generate a pointer to the vector that starts at floats[index], without checks."""
    array = context.make_array(kinds[0])(context, builder, values[0])
    index = context.cast(builder, values[1], kinds[1], types.intp)
    return builder.bitcast(builder.gep(array.data, [index]), _FLOATS.as_pointer())


@intrinsic
def load_at(_: Any, floats: Any, index: Any) -> Vector:
    """The vector floats[index : index + 16], of a flat array."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_unaligned(context, builder, signature.args, values), align=4)

    return _VECTOR(floats, index), generate


@intrinsic
def store_at(_: Any, floats: Any, index: Any, value: Any) -> Any:
    """Set floats[index : index + 16] to a vector or a scalar."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        vector = _as_vector(context, builder, value, values[2])
        builder.store(vector, _unaligned(context, builder, signature.args, values), align=4)

    return types.none(floats, index, value), generate


@intrinsic
def splice(_: Any, first: Any, rest: Any, count: Any) -> Vector:
    """The `count` lowest lanes of `first`, and the other lanes of `rest`."""

    def build(builder: Any, first: Any, rest: Any, count: Any) -> Any:
        return builder.select(builder.fcmp_ordered("<", _LANE_NUMBERS, count), first, rest)

    return _lanewise(build, first, rest, count)


_TILE = types.UniTuple(_VECTOR, TILE)


@intrinsic
def zero_tile(_: Any) -> Any:
    return _TILE(), lambda context, builder, *_: context.make_tuple(builder, _TILE, [_ZEROS] * TILE)


@intrinsic
def load_tile(_: Any, matrix: Any, panel: Any, row: Any) -> Any:
    """The vectors matrix[panel, row : row + TILE], as a tuple."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        first = _address(context, builder, signature.args, values)
        rows = [builder.load(cgutils.gep(builder, first, at), align=4) for at in range(TILE)]
        return context.make_tuple(builder, _TILE, rows)

    return _TILE(matrix, panel, row), generate


@intrinsic
def store_tile(_: Any, matrix: Any, panel: Any, row: Any, tile: Any) -> Any:
    """Set matrix[panel, row : row + TILE] to `tile`."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        first = _address(context, builder, signature.args, values)
        for at, vector in enumerate(cgutils.unpack_tuple(builder, values[3])):
            builder.store(vector, cgutils.gep(builder, first, at), align=4)

    return types.none(matrix, panel, row, tile), generate


@intrinsic
def add_outer(
    _: Any, matrix: Any, panel: Any, row: Any, lane: Any, step: Any, vector: Any, tile: Any
) -> Any:
    """Add an outer product to a tile: row i of the result is tile[i] + x[i] * vector.

    The scalars x start at matrix[panel, row, lane] and lie `step` floats apart in memory. So a
    step of 1 reads along a row of `matrix`, and a step of `LANES` reads down a column.
    """

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        first = _address(context, builder, signature.args, values)
        numbers = builder.bitcast(first, ir.FloatType().as_pointer())
        start, stride, factor, sums = values[3:]
        numbers, rows = builder.gep(numbers, [start]), []
        for at, total in enumerate(cgutils.unpack_tuple(builder, sums)):
            number = builder.load(builder.gep(numbers, [builder.mul(stride, stride.type(at))]))
            copies = _as_vector(context, builder, types.float32, number)
            rows.append(_llvm("fmuladd")(builder, copies, factor, total))
        return context.make_tuple(builder, _TILE, rows)

    return _TILE(matrix, panel, row, types.intp, types.intp, vector, tile), generate
