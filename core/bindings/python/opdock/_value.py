"""What a traced function computes with."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NoReturn

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin
from numpy.typing import NDArray

from . import _core, _numpy_ops
from ._core import Error

Axes = int | Sequence[int] | None


class Value(NDArrayOperatorsMixin):
    """A tensor inside a function under `register` or `compose`: it has a shape and a type, but no
    elements yet.

    Operators, slicing and some of NumPy's functions follow NumPy 2, and ops can be called on it.
    It never changes, so `x += 1` makes a new value. bfloat16, which NumPy lacks, is a string.
    """

    def __init__(self, trace: _core.Trace, traced: tuple[int, Any, tuple[int, ...]]) -> None:
        self._trace = trace
        self._index = traced[0]
        self.dtype: Any = traced[1]
        self.shape: tuple[int, ...] = traced[2]

    def _with(self, step: Callable[..., Any], *arguments: Any) -> Value:
        return Value(self._trace, step(self._index, *arguments))

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def T(self) -> Value:
        return self.transpose()

    @property
    def mT(self) -> Value:
        """With the last two axes swapped."""
        return self.swapaxes(-1, -2)

    def astype(self, dtype: Any) -> Value:
        return self._with(self._trace.convert, dtype)

    def reshape(self, *shape: Any) -> Value:
        """One size may be -1."""
        sizes = _integers(shape)
        if sizes.count(-1) == 1 and (known := -math.prod(sizes)) > 0 and self.size % known == 0:
            sizes[sizes.index(-1)] = self.size // known
        return self._with(self._trace.reshape, sizes)

    def transpose(self, *axes: Any) -> Value:
        reverses = not axes or axes[0] is None
        return self._with(self._trace.permute,
                          range(self.ndim)[::-1] if reverses else _integers(axes))

    def swapaxes(self, first: int, second: int) -> Value:
        axes = list(range(self.ndim))
        first, second = self._axis(first), self._axis(second)
        axes[first], axes[second] = second, first
        return self.transpose(axes)

    def sum(self, axis: Axes = None, keepdims: bool = False) -> Value:
        wide = self.dtype if is_float(self.dtype) else np.zeros(0, self.dtype).sum().dtype
        return self.astype(wide)._reduce("onnx.ReduceSum", axis, keepdims)

    def mean(self, axis: Axes = None, keepdims: bool = False) -> Value:
        real = self if is_float(self.dtype) else self.astype(np.float64)
        return real._reduce("onnx.ReduceMean", axis, keepdims)

    def max(self, axis: Axes = None, keepdims: bool = False) -> Value:
        return self._reduce("onnx.ReduceMax", axis, keepdims)

    def min(self, axis: Axes = None, keepdims: bool = False) -> Value:
        return self._reduce("onnx.ReduceMin", axis, keepdims)

    def read(self) -> NDArray[Any]:
        """The elements, now, for a value that decides a shape. The function then runs again
        whenever the inputs that they come from change."""
        return self._trace.read(self._index)

    def _axis(self, axis: int) -> int:
        if not -self.ndim <= axis < self.ndim:
            raise Error(f"axis {axis} is out of range for shape {self.shape}")
        return axis % self.ndim

    def _reduce(self, op: str, axis: Axes, keepdims: bool) -> Value:
        axes = range(self.ndim) if axis is None else [self._axis(a) for a in _integers((axis,))]
        if op in ("onnx.ReduceMax", "onnx.ReduceMin") and any(self.shape[a] == 0 for a in axes):
            raise Error(f"an empty axis of shape {self.shape} has no greatest or least element")
        arguments = {"axes": axes, "keepdims": int(keepdims)}
        return invoke(self._trace, _core.Op(op), [self], arguments)[0] if axes else self

    def __getitem__(self, key: Any) -> Value:
        parts = list(key) if isinstance(key, tuple) else [key]
        rest = self.ndim - sum(part is not None and part is not ... for part in parts)
        gaps = [at for at, part in enumerate(parts) if part is ...] or [len(parts)]
        if rest < 0 or len(gaps) > 1:
            raise IndexError(f"{key!r} does not index shape {self.shape}")
        parts[gaps[0]:gaps[0] + 1] = [slice(None)] * rest
        view, axis, shape = self, 0, []
        for part in parts:
            if part is None:
                shape.append(1)
                continue
            taken = _positions(part, self.shape[axis])
            step = taken.step if len(taken) > 1 else 1
            view = view._with(self._trace.slice, axis, taken.start, len(taken), step)
            shape += [len(taken)] * isinstance(part, slice)
            axis += 1
        return view.reshape(shape)

    def __len__(self) -> int:
        return self.shape[self._axis(0)]

    def __iter__(self) -> Iterator[Value]:
        return (self[position] for position in range(len(self)))

    def __array_ufunc__(self, ufunc: Any, method: str, *operands: Any, **keywords: Any) -> Any:
        if keywords.get("out", (None,))[0] is operands[0]:  # As in `x += 1`.
            del keywords["out"]
        if ufunc not in _numpy_ops.OPS or method != "__call__" or keywords:
            raise _untraceable(ufunc)
        if ufunc is np.power and type(operands[1]) is int and operands[1] == 2:
            ufunc, operands = np.square, operands[:1]
        return _numpy_ops.apply(self._trace, ufunc, operands)

    def __array_function__(self, function: Any, types: Any, given: Any, named: Any) -> Any:
        if function not in _numpy_ops.FUNCTIONS:
            raise _untraceable(function)
        return _numpy_ops.FUNCTIONS[function](self._trace, *given, **named)

    def _refuse(self, *arguments: Any, **keywords: Any) -> NoReturn:
        raise Error("a traced value has no elements yet: compute with ops, use opdock.callback, or "
                    "call its read() if it decides a shape")

    __array__ = __bool__ = __float__ = __index__ = _refuse

    def __repr__(self) -> str:
        return f"<traced {self.dtype}{list(self.shape)}>"


def _untraceable(function: Any) -> Error:
    return Error(f"this use of numpy.{function.__name__} cannot be traced; call an op instead, or "
                 "use opdock.callback")


def _integers(arguments: Sequence[Any]) -> list[int]:
    """Those of f(1, 2) or of f((1, 2))."""
    is_nested = len(arguments) == 1 and np.iterable(arguments[0])
    return [operator.index(each) for each in (arguments[0] if is_nested else arguments)]


def _positions(part: Any, size: int) -> range:
    if isinstance(part, slice):
        return range(size)[part]
    if isinstance(part, bool) or not isinstance(part, (int, np.integer)):
        raise Error(f"a traced value takes integers, slices, None and ... as indices, not "
                    f"{type(part).__name__}; see the op onnx.Gather")
    if not -size <= part < size:
        raise IndexError(f"index {part} is out of range for an axis of size {size}")
    return range(size)[int(part):][:1]


def is_bfloat16(dtype: Any) -> bool:
    return isinstance(dtype, str) and dtype == "bfloat16"


def is_float(dtype: Any) -> bool:
    return is_bfloat16(dtype) or bool(dtype.kind == "f")


def as_value(trace: _core.Trace, operand: Any) -> Value:
    """Anything but a Value becomes a constant."""
    if not isinstance(operand, Value):
        return Value(trace, trace.constant(operand))
    if operand._trace is not trace:
        raise Error("a traced value is of use only in the function that was given it or made it")
    return operand


def invoke(trace: _core.Trace, op: _core.Op, inputs: Sequence[Any],
           arguments: dict[str, Any]) -> tuple[Value, ...]:
    given = [each if each is None or type(each) is float else as_value(trace, each)._index
             for each in inputs]
    return tuple(Value(trace, each) for each in trace.invoke(op, given, arguments))
