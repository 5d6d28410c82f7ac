"""Sixty-four bytes of floats as one value, which kernels can add, multiply and keep in a register.

A row of a 20-node problem is only two such values. An ordinary loop over it spends its time on
set-up checks, and cannot hold a running sum across rows. LLVM splits the value to suit the CPU.

Each function's Python body is its meaning, and runs when the JIT is off; the decorator holds its
compiled form. Rows that are read this way are padded to a whole number of lanes.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin, models, register_model

SINGLES, DOUBLES = 16, 8  # lanes of float32 and of float64
_FLAGS = ("contract", "arcp", "nsz")


def rows(*shape: int, dtype: type = np.float64) -> np.ndarray:
    """Zeros whose last axis is padded to whole lanes."""
    count = DOUBLES if dtype is np.float64 else SINGLES
    return np.zeros((*shape[:-1], -(-shape[-1] // count) * count), dtype)


class Lanes(types.Type):
    def __init__(self, dtype: types.Float) -> None:
        self.dtype, self.count = dtype, 512 // dtype.bitwidth
        super().__init__(f"Lanes({dtype})")


@register_model(Lanes)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Lanes) -> None:
        element = manager.lookup(kind.dtype).get_value_type()
        super().__init__(manager, kind, ir.VectorType(element, kind.count))


def _compiled(result: Callable[..., Any], emit: Callable[..., Any], *cases: tuple) -> Any:
    """Teach Numba a function: its result type (None if it does not apply) and its code."""

    def register(function: Any) -> Any:
        class Typing(AbstractTemplate):
            key = staticmethod(function)

            def generic(self, args: tuple, keywords: dict) -> Any:
                kind = result(*args)
                return None if kind is None else kind(*args)

        infer_global(function, types.Function(Typing))
        for case in cases or [(types.VarArg(types.Any),)]:
            lower_builtin(function, *case)(emit)
        return function

    return register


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

    return _compiled(result, spread_and_emit, *cases)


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


def _gather(context: Any, builder: Any, signature: Any, args: tuple) -> Any:
    lanes, kinds = signature.return_type, signature.args
    value = ir.Constant(context.get_value_type(lanes), None)
    for lane in range(lanes.count):
        slot = builder.add(args[2], cgutils.intp_t(lane))
        position = builder.load(_pointer(context, builder, kinds[1], args[1], [slot]))
        position = context.cast(builder, position, kinds[1].dtype, types.intp)
        number = builder.load(_pointer(context, builder, kinds[0], args[0], [position]))
        value = builder.insert_element(value, number, cgutils.int32_t(lane))
    return value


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


@_compiled(lambda array, *index: Lanes(array.dtype), _load)
def load(array: np.ndarray, *index: Any) -> Any:
    """The lanes that start at ``array[index]``."""
    return array[index[:-1]][index[-1] :][: 64 // array.itemsize].copy()


@_compiled(lambda *args: types.none, _store)
def store(value: Any, array: np.ndarray, *index: Any) -> None:
    array[index[:-1]][index[-1] :][: len(value)] = value


@_compiled(lambda row, *rest: Lanes(row.dtype), _gather)
def gather(row: np.ndarray, positions: np.ndarray, first: int) -> Any:
    """``row[positions[first]]``, ``row[positions[first + 1]]`` and so on."""
    return row[positions[first:][: 64 // row.itemsize]]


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
