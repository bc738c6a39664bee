"""InferenceSession."""

import os
import warnings
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from opdock import Error, Obstacle, Variable, _core
from opdock.onnxruntime import _errors
from opdock.onnxruntime._errors import InvalidArgument
from opdock.onnxruntime._options import GraphOptimizationLevel, RunOptions, SessionOptions
from opdock.onnxruntime._values import IOBinding, OrtValue, type_text

_PROVIDER = "CPUExecutionProvider"
_FIELDS = ("producer_name", "producer_version", "domain", "model_version", "doc_string")


class NodeArg(NamedTuple):
    name: str
    type: str
    shape: list[int | str | None]


class ModelMetadata(NamedTuple):
    producer_name: str
    domain: str
    description: str
    version: int
    custom_metadata_map: dict[str, str]
    graph_name: str = ""
    graph_description: str = ""


def _node_args(variables: list[Variable]) -> list[NodeArg]:
    return [NodeArg(name, type_text(dtype), list(shape or ())) for name, dtype, shape in variables]


def _load(model: str | os.PathLike[str] | bytes) -> _core.Graph:
    if not isinstance(model, (str, os.PathLike, bytes)):
        raise TypeError(f"a model is a path or bytes, not {type(model).__name__}")
    try:
        if isinstance(model, bytes):
            return _core.Graph.from_bytes(model)
        return _core.Graph.from_file(model)
    except Error as error:
        exists = isinstance(model, bytes) or os.path.exists(model)
        raise (_errors.InvalidProtobuf if exists else _errors.NoSuchFile)(error) from None


def _checked(given: Any, declared: Variable) -> Any:
    """ONNX Runtime enforces an input's type and shape, where opdock takes them as hints."""
    name, dtype, shape = declared
    if isinstance(given, OrtValue):
        given = given.numpy()
    elif not isinstance(given, np.ndarray):
        given = np.asarray(given, dtype if isinstance(given, list) else None)
    if given.dtype != dtype and given.dtype.name != str(dtype):
        raise InvalidArgument(
            f"input '{name}' must be {type_text(dtype)}, but is {type_text(given.dtype)}")
    # As in ONNX Runtime, an input that is declared a scalar takes any shape.
    if shape and shape != given.shape and (len(shape) != given.ndim or any(
            type(size) is int and size != actual for size, actual in zip(shape, given.shape))):
        raise InvalidArgument(
            f"input '{name}' must have shape {list(shape)}, but has {list(given.shape)}")
    return given


class InferenceSession:
    """A model, from a path or from bytes."""

    def __init__(self, path_or_bytes: str | os.PathLike[str] | bytes,
                 sess_options: SessionOptions | None = None, providers: Sequence[Any] | None = None,
                 provider_options: Sequence[Any] | None = None, **ignored: Any) -> None:
        self._options = sess_options or SessionOptions()
        self._threads = max(self._options.intra_op_num_threads, 0)
        level = self._options.graph_optimization_level
        self._fuse = level != GraphOptimizationLevel.ORT_DISABLE_ALL
        self.set_providers(providers)
        self._graph = _load(path_or_bytes)
        outline = self._graph.describe([], False)
        if outline["obstacles"]:
            raise _errors.Fail(
                "\n".join(str(Obstacle(*each)) for each in outline["obstacles"]))
        self._inputs = {each[0]: Variable(*each) for each in outline["declared_inputs"]}
        self._outputs = [Variable(*each) for each in outline["outputs"]]
        self._output_names = [output.name for output in self._outputs]
        self._metadata: list[tuple[str, str]] = outline["metadata"]

    def get_inputs(self) -> list[NodeArg]:
        return _node_args(list(self._inputs.values()))

    def get_outputs(self) -> list[NodeArg]:
        return _node_args(self._outputs)

    def get_modelmeta(self) -> ModelMetadata:
        # The core lists the model's fields before its entries, under the names of the fields.
        fields: dict[str, str] = {}
        entries: dict[str, str] = {}
        for key, text in self._metadata:
            is_field = key in _FIELDS and key not in fields and not entries and (
                key != "model_version" or text.lstrip("-").isdecimal())
            (fields if is_field else entries)[key] = text
        return ModelMetadata(fields.get("producer_name", ""), fields.get("domain", ""),
                             fields.get("doc_string", ""), int(fields.get("model_version", 0)),
                             entries)

    def get_session_options(self) -> SessionOptions:
        return self._options

    def get_providers(self) -> list[str]:
        return [_PROVIDER]

    def get_provider_options(self) -> dict[str, dict[str, str]]:
        return {_PROVIDER: {}}

    def set_providers(self, providers: Sequence[Any] | None = None,
                      provider_options: Sequence[Any] | None = None) -> None:
        for provider in providers or ():
            if (name := provider if isinstance(provider, str) else provider[0]) != _PROVIDER:
                warnings.warn(f"opdock has no {name}, and runs on the CPU", stacklevel=3)

    def disable_fallback(self) -> None:
        """There is one provider, so there is no fallback."""

    enable_fallback = disable_fallback

    def run(self, output_names: Sequence[str] | None, input_feed: Mapping[str, Any],
            run_options: RunOptions | None = None) -> list[NDArray[Any]]:
        """The named outputs, or all of them, in order."""
        names = list(output_names) if output_names else self._output_names
        inputs = {name: _checked(given, self._inputs[name]) if name in self._inputs else given
                  for name, given in input_feed.items() if given is not None}
        try:
            results = self._graph.run(
                inputs, names, out={}, threads=self._threads, seed=None, timeout=None,
                fuse=self._fuse, max_bytes=None, max_iterations=None,
                stop=run_options._stop if run_options else None)
        except Error as error:
            if self._inputs.keys() - inputs.keys():
                raise ValueError(error) from None  # As ONNX Runtime does for a missing input.
            is_known = self._inputs.keys() == inputs.keys() and {*names} <= {*self._output_names}
            raise (_errors.Fail if is_known else InvalidArgument)(error) from error
        return [results[name] for name in names]

    def run_with_ort_values(self, output_names: Sequence[str] | None,
                            input_dict_ort_values: Mapping[str, OrtValue],
                            run_options: RunOptions | None = None) -> list[OrtValue]:
        return list(map(OrtValue, self.run(output_names, input_dict_ort_values, run_options)))

    def io_binding(self) -> IOBinding:
        return IOBinding(self)

    def run_with_iobinding(self, iobinding: IOBinding,
                           run_options: RunOptions | None = None) -> None:
        iobinding._take(self.run(list(iobinding._targets), iobinding._inputs, run_options))
