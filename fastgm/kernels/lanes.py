"""Sixty-four bytes of floats as one value, which kernels can add, multiply and keep in a register.

A row of a 20-node problem is only two such values. An ordinary loop over it spends its time on
set-up checks, and cannot hold a running sum across rows. LLVM splits the value to suit the CPU.

Rows that are read this way are padded to a whole number of lanes.
"""

import ctypes
import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import models, register_model

from fastgm.kernels.compile import kernel, with_code

SINGLES, DOUBLES = 16, 8  # lanes of float32 and of float64
_FLAGS = ("contract", "arcp", "nsz")


def padded(size: int, count: int = SINGLES) -> int:
    return -(-size // count) * count


def rows(*shape: int, dtype: type = np.float64) -> np.ndarray:
    """Zeros whose last axis is padded to whole lanes, so that no lane straddles two cache lines."""
    count = DOUBLES if dtype is np.float64 else SINGLES
    shape = (*shape[:-1], padded(shape[-1], count))
    room: Any = np.zeros(math.prod(shape) + count, dtype)
    return np.ndarray(shape, dtype, room, -ctypes.addressof(ctypes.c_char.from_buffer(room)) % 64)


class Lanes(types.Type):
    def __init__(self, dtype: types.Float) -> None:
        self.dtype, self.count = dtype, 512 // dtype.bitwidth
        super().__init__(f"Lanes({dtype})")


@register_model(Lanes)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Lanes) -> None:
        element = manager.lookup(kind.dtype).get_value_type()
        super().__init__(manager, kind, ir.VectorType(element, kind.count))


def _lanewise(emit: Callable[..., Any], *cases: tuple) -> Any:
    """Register a function of lanes. A plain number among its arguments fills every lane."""

    def result(*args: Any) -> Lanes | None:
        return next((kind for kind in args if isinstance(kind, Lanes)), None)

    def spread_and_emit(context: Any, builder: Any, signature: Any, args: tuple) -> Any:
        lanes, operands = signature.return_type, []
        for kind, value in zip(signature.args, args, strict=True):
            if kind != lanes:
                value = _spread(
                    builder, context.cast(builder, value, kind, lanes.dtype), lanes.count
                )
            operands.append(value)
        return emit(builder, *operands)

    return with_code(result, spread_and_emit, *cases)


def _spread(builder: Any, value: Any, count: int) -> Any:
    blank = ir.Constant(ir.VectorType(value.type, count), None)
    first = builder.insert_element(blank, value, cgutils.int32_t(0))
    return builder.shuffle_vector(first, blank, ir.Constant(_integers(first), None))


def _integers(value: Any) -> ir.VectorType:
    return ir.VectorType(cgutils.int32_t, value.type.count)


def _pointer(context: Any, builder: Any, kind: types.Array, array: Any, index: list) -> Any:
    fields, checked = context.make_array(kind)(context, builder, array), context.enable_boundscheck
    return cgutils.get_item_pointer(context, builder, kind, fields, index, boundscheck=checked)


def _address(context: Any, builder: Any, kinds: tuple, args: tuple) -> Any:
    """Where the lanes at ``args[0][args[1:]]`` start. With bounds checks on, both ends count."""
    lanes = Lanes(kinds[0].dtype)
    index = [
        context.cast(builder, v, k, types.intp) for k, v in zip(kinds[1:], args[1:], strict=True)
    ]
    last = [*index[:-1], builder.add(index[-1], cgutils.intp_t(lanes.count - 1))]
    _pointer(context, builder, kinds[0], args[0], last)
    first = _pointer(context, builder, kinds[0], args[0], index)
    return builder.bitcast(first, context.get_value_type(lanes).as_pointer())


def _load(context: Any, builder: Any, signature: Any, args: tuple) -> Any:
    return builder.load(_address(context, builder, signature.args, args), align=4)


def _store(context: Any, builder: Any, signature: Any, args: tuple) -> Any:
    builder.store(args[0], _address(context, builder, signature.args[1:], args[1:]), align=4)
    return context.get_dummy_value()


def _transpose(context: Any, builder: Any, signature: Any, args: tuple) -> Any:
    source, target, row, column = args
    indices = (types.intp, types.intp)

    def address(which: int, array: Any, first: Any, offset: int, second: Any) -> Any:
        position = array, builder.add(first, cgutils.intp_t(offset)), second
        return _address(context, builder, (signature.args[which], *indices), position)

    block = [builder.load(address(0, source, row, k, column), align=4) for k in range(SINGLES)]
    half, zipped = SINGLES // 2, np.arange(2 * SINGLES).reshape(2, -1).T.reshape(2, -1).tolist()
    for _ in range(4):  # four perfect shuffles swap the four bits of row and column
        block = [
            builder.shuffle_vector(upper, lower, ir.Constant(_integers(upper), order))
            for upper, lower in zip(block[:half], block[half:], strict=True)
            for order in zipped
        ]
    for k, value in enumerate(block):
        builder.store(value, address(1, target, column, k, row), align=4)
    return context.get_dummy_value()


def _folding(combine: Callable[..., Any]) -> Any:
    """Register a function that combines all lanes into one number, half against half."""

    def emit(context: Any, builder: Any, signature: Any, args: tuple) -> Any:
        value, count = args[0], signature.args[0].count
        for step in (count >> shift for shift in range(1, count.bit_length())):
            order = ir.Constant(_integers(value), [lane ^ step for lane in range(count)])
            value = combine(builder, value, builder.shuffle_vector(value, value, order))
        return builder.extract_element(value, cgutils.int32_t(0))

    return with_code(lambda lanes: lanes.dtype, emit)


def _intrinsic(name: str) -> Callable[..., Any]:
    def emit(builder: Any, x: Any) -> Any:
        kind = ir.FunctionType(x.type, [x.type])
        full_name = f"llvm.{name}.v{x.type.count}{x.type.element.intrinsic_name}"
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, full_name), [x])

    return emit


def _select(comparison: str) -> Callable[..., Any]:
    return lambda builder, x, y: builder.select(builder.fcmp_ordered(comparison, x, y), x, y)


def _arithmetic(instruction: str) -> Callable[..., Any]:
    return lambda builder, x, y: getattr(builder, instruction)(x, y, flags=_FLAGS)


for _name in ("add", "sub", "mul", "truediv"):
    for _operator in (getattr(operator, _name), getattr(operator, f"i{_name}")):
        _cases = (Lanes, Lanes), (Lanes, types.Number), (types.Number, Lanes)
        _lanewise(_arithmetic(f"f{_name[-3:]}"), *_cases)(_operator)


@with_code(lambda array, *index: Lanes(array.dtype), _load)
def load(array: np.ndarray, *index: Any) -> Any:
    """The lanes that start at ``array[index]``."""
    return array[index[:-1]][index[-1] :][: 64 // array.itemsize].copy()


@with_code(lambda *args: types.none, _store)
def store(value: Any, array: np.ndarray, *index: Any) -> None:
    array[index[:-1]][index[-1] :][: len(value)] = value


@kernel(inner=True)
def transpose(source: np.ndarray, target: np.ndarray) -> None:
    """For float32 matrices of whole lanes both ways."""
    for row in range(0, source.shape[0], SINGLES):
        for column in range(0, source.shape[1], SINGLES):
            _transpose_block(source, target, row, column)


@with_code(lambda *args: types.none, _transpose)
def _transpose_block(source: np.ndarray, target: np.ndarray, row: int, column: int) -> None:
    down, across = slice(row, row + SINGLES), slice(column, column + SINGLES)
    target[across, down] = source[down, across].T


@_folding(_arithmetic("fadd"))
def total(x: Any) -> float:
    return x.sum()


@_folding(_select(">"))
def largest(x: Any) -> float:
    return x.max()


@_lanewise(lambda builder, like, number: number)
def filled(like: Any, number: float) -> Any:
    return np.full_like(like, number)


@_lanewise(_select(">"))
def at_least(x: Any, bound: Any) -> Any:
    """NaN becomes the bound."""
    return np.fmax(x, bound)


@_lanewise(_select("<"))
def at_most(x: Any, bound: Any) -> Any:
    return np.fmin(x, bound)


@_lanewise(_intrinsic("sqrt"))
def sqrt(x: Any) -> Any:
    return np.sqrt(x)


@_lanewise(_intrinsic("floor"))
def floor(x: Any) -> Any:
    return np.floor(x)


@_lanewise(lambda builder, x: builder.sitofp(builder.bitcast(x, _integers(x)), x.type))
def to_bits(x: Any) -> Any:
    """The number that a float32's bits spell as an integer."""
    return x.view(np.int32).astype(np.float32)


@_lanewise(lambda builder, x: builder.bitcast(builder.fptosi(x, _integers(x)), x.type))
def from_bits(x: Any) -> Any:
    return x.astype(np.int32).view(np.float32)
