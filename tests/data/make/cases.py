"""Writes op cases to tests/data/ops/NAME.jsonl, for the generators in this folder.

    cases = Cases("pooling")
    cases.add("reduce_same/sum", [x], x.sum(axis=0), axes=[0], rtol=1e-6)
    cases.error("reduce_same/sum", [x], "axis out of range", axes=[9])
    cases.save()

Keywords are the fields of a case: scalar, params, iargs, bargs, dargs, axes, keep_dims,
all_distances, shape, dtype, seed, attributes, absent, opset, outputs, rtol, atol and name.
"""

import json
import math
from pathlib import Path
from typing import Any, Callable, Sequence

import numpy as np
from numpy.typing import NDArray


class _Typed:
    """`of.int8([1, 2])` is an array of that type."""

    def __getattr__(self, dtype: str) -> Callable[[Any], NDArray[Any]]:
        return lambda values: np.array(values, dtype)


of = _Typed()


def _number(value: Any) -> Any:
    """A plain JSON number, with no more digits than tell it from others of its type."""
    if isinstance(value, (float, np.floating)):
        return float(str(value)) if math.isfinite(value) else str(float(value))
    return _number(value.item()) if isinstance(value, np.generic) else value


def _field(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _array(item) if isinstance(item, np.ndarray) else _field(item)
                for key, item in value.items()}
    if isinstance(value, (list, tuple, np.ndarray)):
        return [_number(item) for item in value]
    return _number(value)


def _array(values: Any) -> dict[str, Any]:
    array = np.asarray(values)
    return {"dtype": array.dtype.name, "shape": array.shape, "data": _field(array.ravel())}


class Cases:
    """The cases of one file. An array is anything that `numpy.asarray` takes."""

    def __init__(self, name: str) -> None:
        self._path = Path(__file__).resolve().parents[1] / "ops" / f"{name}.jsonl"
        self._lines: list[str] = []

    def add(self, op: str, inputs: Sequence[Any], want: Any, **fields: Any) -> None:
        """A call and its answer: an array, or a list or tuple of one for each output."""
        several = isinstance(want, (list, tuple))
        self._append(op, inputs, fields, want=list(map(_array, want)) if several else _array(want))

    def error(self, op: str, inputs: Sequence[Any], why: str, **fields: Any) -> None:
        """A call that must fail. `why` is for the reader, and is not the message."""
        self._append(op, inputs, fields, error=why)

    def save(self) -> None:
        self._path.write_text("".join(self._lines))
        print(f"{self._path.name}: {len(self._lines)} cases")

    def _append(self, op: str, inputs: Sequence[Any], fields: dict[str, Any], **end: Any) -> None:
        arguments = {key: _field(value) for key, value in fields.items()}
        for key in ("attributes", "absent", "opset"):
            if not arguments.get(key):
                arguments.pop(key, None)
        case = {"op": op, "inputs": list(map(_array, inputs)), **arguments, **end}
        self._lines.append(json.dumps(case, separators=(",", ":")) + "\n")
