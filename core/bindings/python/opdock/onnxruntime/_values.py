"""OrtValue and IOBinding, over NumPy arrays."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from opdock.onnxruntime._errors import InvalidArgument


def type_text(dtype: Any) -> str:
    """"tensor(float)"."""
    name = str(dtype)
    return f"tensor({ {'float32': 'float', 'float64': 'double'}.get(name, name) })"


def _check_device(device_type: str) -> None:
    if device_type != "cpu":
        raise InvalidArgument(f"opdock runs on the cpu alone, not on {device_type}")


class OrtValue:
    def __init__(self, array: NDArray[Any]) -> None:
        self._array = array

    @classmethod
    def ortvalue_from_numpy(cls, numpy_obj: NDArray[Any], device_type: str = "cpu",
                            device_id: int = 0) -> OrtValue:
        _check_device(device_type)
        return cls(numpy_obj)

    @classmethod
    def ortvalue_from_shape_and_type(cls, shape: Any, element_type: Any, device_type: str = "cpu",
                                     device_id: int = 0) -> OrtValue:
        return cls.ortvalue_from_numpy(np.zeros(shape, element_type), device_type)

    def numpy(self) -> NDArray[Any]:
        return self._array

    def shape(self) -> list[int]:
        return list(self._array.shape)

    def data_type(self) -> str:
        return type_text(self._array.dtype)

    def data_ptr(self) -> int:
        return int(self._array.ctypes.data)

    def device_name(self) -> str:
        return "cpu"

    def is_tensor(self) -> bool:
        return True

    def update_inplace(self, np_arr: NDArray[Any]) -> None:
        np.copyto(self._array, np_arr, casting="no")


class IOBinding:
    """It binds arrays and OrtValues, but no raw addresses."""

    def __init__(self, session: object) -> None:
        self._inputs: dict[str, Any] = {}
        self._targets: dict[str, OrtValue | None] = {}
        self._results: list[OrtValue] = []

    def bind_cpu_input(self, name: str, arr_on_cpu: NDArray[Any]) -> None:
        self._inputs[name] = arr_on_cpu

    def bind_ortvalue_input(self, name: str, ortvalue: OrtValue) -> None:
        self._inputs[name] = ortvalue

    def bind_output(self, name: str, device_type: str = "cpu", device_id: int = 0,
                    element_type: Any = None, shape: Any = None, buffer_ptr: int = 0) -> None:
        _check_device(device_type)
        if buffer_ptr:
            raise InvalidArgument("opdock binds no raw address; use bind_ortvalue_output")
        self._targets[name] = None

    def bind_ortvalue_output(self, name: str, ortvalue: OrtValue) -> None:
        self._targets[name] = ortvalue

    def get_outputs(self) -> list[OrtValue]:
        return list(self._results)

    def copy_outputs_to_cpu(self) -> list[NDArray[Any]]:
        return [result.numpy().copy() for result in self._results]

    def clear_binding_inputs(self) -> None:
        self._inputs.clear()

    def clear_binding_outputs(self) -> None:
        self._targets.clear()
        self._results.clear()

    def synchronize_inputs(self) -> None:
        """The cpu's memory needs none."""

    synchronize_outputs = synchronize_inputs

    def _take(self, arrays: list[NDArray[Any]]) -> None:
        """Stores the results of a run, which are in the order of the bound outputs."""
        self._results = []
        for (name, target), array in zip(self._targets.items(), arrays):
            result = OrtValue(array)
            if target is not None:
                if (target.shape(), target.data_type()) != (result.shape(), result.data_type()):
                    raise InvalidArgument(
                        f"output '{name}' is {result.data_type()} of shape {result.shape()}, but "
                        f"is bound to {target.data_type()} of shape {target.shape()}")
                target.update_inplace(array)
            self._results.append(target or result)
