"""Steps of an op that run in Python."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._core import Error
from ._value import Value, as_value, is_bfloat16


class Spec(NamedTuple):
    """The shape and the type of a result of `callback`."""

    shape: Sequence[int]
    dtype: Any


def _checked(result: Any, like: Value) -> NDArray[Any]:
    array = np.asarray(result)
    wanted = np.dtype(np.float32) if is_bfloat16(like.dtype) else like.dtype
    are_integers = array.dtype.kind in "iu" and wanted.kind in "iu"
    fits = (np.array_equal(array, array.astype(wanted)) if are_integers
            else np.can_cast(array.dtype, wanted, "same_kind"))
    if array.shape != like.shape or not fits:
        got = "None" if result is None else f"{array.dtype}{list(array.shape)}"
        raise Error(f"the callback's result must fit {like.dtype}{list(like.shape)}, but is {got}")
    return array


def callback(function: Callable[..., Any], *inputs: Any, like: Any = None) -> Any:
    """Inside a traced function: has each run call `function` with NumPy arrays for `inputs`.

    `like` gives the result's shape and type: a Spec, a Value or an array, by default the first
    input. With a list of those, `function` returns as many arrays, and this a tuple of values.
    `function` must depend on its arguments alone, since it runs just once if they are constants.
    """
    trace = _core.open_trace()
    if trace is None:
        raise Error("opdock.callback works only inside a function under register or compose")
    values = [as_value(trace, each) for each in inputs]
    if like is None and not values:
        raise Error("a callback with no inputs needs like=")
    is_single = like is None or hasattr(like, "shape")
    specs = [values[0] if like is None else like] if is_single else list(like)

    def run(*arrays: NDArray[Any]) -> list[NDArray[Any]]:
        given = [function(*arrays)] if is_single else list(function(*arrays))
        if len(given) != len(results):
            raise Error(f"the callback must give {len(results)} results, but gave {len(given)}")
        return [_checked(*pair) for pair in zip(given, results)]

    traced = trace.callback(run, [value._index for value in values],
                            [(spec.shape, spec.dtype) for spec in specs])
    results = tuple(Value(trace, each) for each in traced)
    return results[0] if is_single else results
