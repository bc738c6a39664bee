"""NumPy's functions on traced values. ONNX's ops follow NumPy where ND4J's do not."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from . import _core, _value
from ._core import Error

OPS = {
    np.add: "add", np.subtract: "subtract", np.multiply: "multiply", np.divide: "divide",
    np.floor_divide: "pairwise/floor_div", np.remainder: "floormod", np.power: "Pow",
    np.matmul: "onnx.MatMul", np.maximum: "onnx.Max", np.minimum: "onnx.Min",
    np.negative: "transform_same/neg", np.positive: "identity", np.absolute: "transform_same/abs",
    np.square: "transform_same/square", np.sqrt: "transform_float/sqrt",
    np.floor: "transform_same/floor", np.ceil: "transform_same/ceil",
    np.exp: "transform_strict/exp", np.expm1: "transform_strict/expm1",
    np.log: "transform_strict/log", np.log1p: "transform_strict/log1p",
    np.sin: "transform_strict/sin", np.cos: "transform_strict/cos", np.tan: "transform_strict/tan",
    np.sinh: "transform_strict/sinh", np.cosh: "transform_strict/cosh",
    np.tanh: "transform_strict/tanh",
    np.equal: "equals", np.not_equal: "not_equals", np.less: "less", np.less_equal: "less_equal",
    np.greater: "greater", np.greater_equal: "greater_equal",
    np.logical_and: "boolean_and", np.logical_or: "boolean_or", np.logical_not: "boolean_not",
    np.bitwise_and: "bitwise_and", np.bitwise_or: "bitwise_or", np.bitwise_xor: "bitwise_xor",
    np.invert: "toggle_bits", np.left_shift: "shift_bits", np.right_shift: "rshift_bits",
}

_OPS_OF_BOOLS = {
    **OPS,
    np.add: "boolean_or", np.maximum: "boolean_or", np.bitwise_or: "boolean_or",
    np.multiply: "boolean_and", np.minimum: "boolean_and", np.bitwise_and: "boolean_and",
    np.bitwise_xor: "boolean_xor", np.invert: "boolean_not", np.absolute: "identity",
}


def _loop(ufunc: np.ufunc, kinds: Sequence[Any]) -> tuple[Any, Any]:
    """The types of the operands and of the result. bfloat16 goes by the rules of float16."""
    half = np.dtype(np.float16)
    stand_in = np.dtype(np.float32) if half in kinds else half
    known = [stand_in if _value.is_bfloat16(kind) else kind for kind in kinds]
    loop: Sequence[Any] = ufunc.resolve_dtypes((*known, None))
    if any(map(_value.is_bfloat16, kinds)):
        loop = ["bfloat16" if dtype == half else dtype for dtype in loop]
    *inputs, result = loop
    if inputs[0] != inputs[-1]:
        raise Error(f"no integer type holds both {inputs[0]} and {inputs[1]}; convert one first")
    return inputs[0], result


def _promoted(trace: _core.Trace, ufunc: np.ufunc,
              operands: Sequence[Any]) -> tuple[list[_value.Value], Any]:
    """The operands in the type that NumPy would compute in, and the type of its result."""
    given = [each if type(each) in (int, float) else _value.as_value(trace, each)
             for each in operands]
    dtype, result = _loop(ufunc, [getattr(each, "dtype", type(each)) for each in given])
    if _value.is_float(dtype):
        given = [float(each) if type(each) is int else each for each in given]
    elif dtype.kind != "b":
        limits = np.iinfo(dtype)
        if any(type(each) is int and not limits.min <= each <= limits.max for each in given):
            if result.kind != "b":
                raise OverflowError(f"a number among {operands} does not fit {dtype}")
            return _promoted(trace, ufunc, [_value.as_value(trace, each) for each in given])
    return [_value.as_value(trace, each).astype(dtype) for each in given], result


def apply(trace: _core.Trace, ufunc: np.ufunc, operands: Sequence[Any]) -> _value.Value:
    values, result_type = _promoted(trace, ufunc, operands)
    x = values[0]
    if not _value.is_float(x.dtype) and ufunc in (np.floor, np.ceil):
        return x
    op = _core.Op((_OPS_OF_BOOLS if x.dtype == bool else OPS)[ufunc])
    if op.category == "pairwise":  # These do not broadcast.
        shape = np.broadcast_shapes(*(value.shape for value in values))
        values = [value._with(trace.broadcast, shape) for value in values]
    result = _value.invoke(trace, op, values, {})[0].astype(result_type)
    if ufunc in (np.left_shift, np.right_shift):  # The ops take the count modulo the width.
        count, sign = values[1], -(x < 0).astype(x.dtype)
        is_within = (count >= 0) & (count < 8 * x.dtype.itemsize)
        return _where(trace, is_within, result, sign if ufunc is np.right_shift else 0)
    return result


def _where(trace: _core.Trace, condition: Any, x: Any, y: Any) -> _value.Value:
    mask = _value.as_value(trace, condition).astype(bool)
    values, _ = _promoted(trace, np.maximum, [x, y])
    return _value.invoke(trace, _core.Op("onnx.Where"), [mask, *values], {})[0]


def _clip(trace: _core.Trace, x: Any, low: Any = None, high: Any = None) -> Any:
    x = x if low is None else apply(trace, np.maximum, [x, low])
    return x if high is None else apply(trace, np.minimum, [x, high])


def _concatenate(trace: _core.Trace, parts: Sequence[Any], axis: int = 0) -> _value.Value:
    values = [_value.as_value(trace, each) for each in parts]
    dtype = values[0].dtype
    for value in values:
        dtype, _ = _loop(np.maximum, [dtype, value.dtype])
    return _value.invoke(trace, _core.Op("onnx.Concat"), [each.astype(dtype) for each in values],
                         {"axis": axis})[0]


def _method(name: str) -> Callable[..., Any]:
    return lambda trace, x, *given, **named: getattr(x, name)(*given, **named)


FUNCTIONS: dict[object, Callable[..., Any]] = {
    np.where: _where, np.clip: _clip, np.concatenate: _concatenate,
    np.transpose: lambda trace, x, axes=None: x.transpose(axes),
    **{getattr(np, name): _method(name)
       for name in ("sum", "mean", "max", "min", "reshape", "swapaxes")},
}
