"""Models."""

import os
from collections.abc import Iterable, Mapping
from typing import Any, BinaryIO, NamedTuple

from numpy.typing import NDArray

from . import _core
from ._core import Error, Plugin
from ._define import overrides_among
from ._model_files import OnDisk, kept

Source = str | os.PathLike[str] | bytes | bytearray | memoryview | BinaryIO


class Variable(NamedTuple):
    """An input or an output, as the file declares it. What it does not declare is None."""

    name: str
    dtype: Any
    shape: tuple[int | str | None, ...] | None
    """An open size is its name, if it has one."""


class Node(NamedTuple):
    name: str
    op: str
    inputs: list[str]
    outputs: list[str]


class Obstacle(NamedTuple):
    """Nodes that cannot run, for one reason."""

    op: str
    reason: str
    nodes: list[str]

    def __str__(self) -> str:
        return f"{self.op} at {', '.join(self.nodes)}: {self.reason}"


class Description(NamedTuple):
    """What some outputs need."""

    inputs: list[Variable]
    outputs: list[Variable]
    nodes: list[Node]
    obstacles: list[Obstacle]
    warnings: list[str]
    plugins: list[str]

    @property
    def runnable(self) -> bool:
        return not self.obstacles


def _names(outputs: str | Iterable[str] | None) -> list[str]:
    return [outputs] if isinstance(outputs, str) else [] if outputs is None else list(outputs)


class Graph:
    """An ONNX model, or one saved by SameDiff. It serves any threads and input shapes.

    It holds the ops that were registered when it was loaded. `inputs` and `outputs` list its own
    Variables, and `metadata` has an ONNX model's entries.
    """

    def __init__(self, *arguments: Any) -> None:
        raise Error("a Graph comes from Graph.load")

    def _start(self, native: _core.Graph, model: bytes | OnDisk, folder: str) -> "Graph":
        outline = native.describe([], False)
        self.inputs = [Variable(*each) for each in outline["inputs"]]
        self.outputs = [Variable(*each) for each in outline["outputs"]]
        self.metadata: dict[str, str] = dict(outline["metadata"])
        self._native = native
        self._own_outputs = [output.name for output in self.outputs]
        self._plugins: list[Plugin] = outline["plugins"]
        self._overrides = overrides_among(self._plugins)
        self._model = model
        self._data: Mapping[str, bytes | OnDisk] = {
            name: OnDisk(os.path.join(folder, name)) for name in outline["data_files"]}
        return self

    @classmethod
    def load(cls, model: Source) -> "Graph":
        """Reads a file, bytes or a binary stream, and tells the format from the content.

        Only a file can have external data. A missing op is an error only in a run that needs it.
        """
        if isinstance(model, (str, os.PathLike)):
            path = os.fsdecode(model)
            native = _core.Graph.from_file(path)
            return cls.__new__(cls)._start(native, kept(path), os.path.dirname(path))
        content = model.read() if hasattr(model, "read") else model
        if not isinstance(content, (bytes, bytearray, memoryview)):
            raise Error(f"a model is a path, bytes or a binary file, not {type(content).__name__}")
        content = bytes(content)
        return cls.__new__(cls)._start(_core.Graph.from_bytes(content), content, "")

    def describe(self, outputs: str | Iterable[str] | None = None) -> Description:
        """What these variables need; by default, the graph's own outputs.

        It prepares each op for the declared shapes, to learn whether it refuses them.
        """
        found = self._native.describe(_names(outputs), True)
        return Description(
            [Variable(*each) for each in found["inputs"]],
            [Variable(*each) for each in found["outputs"]],
            [Node(*each) for each in found["nodes"]],
            [Obstacle(*each) for each in found["obstacles"]], found["warnings"],
            [plugin.name for plugin in found["plugins"]])

    def run(self, inputs: Mapping[str, Any] | None = None,
            outputs: str | Iterable[str] | None = None, *, out: Mapping[str, Any] | None = None,
            threads: int = 0, seed: int | None = None, timeout: float | None = None,
            fuse: bool = True, max_bytes: int | None = None,
            max_iterations: int | None = None) -> dict[str, NDArray[Any]]:
        """Computes `outputs`, by default the graph's own, or else writes the arrays of `out`.

        Inputs are converted to their declared types. After `timeout` seconds the run finishes its
        current step and raises Stopped. `max_bytes` limits its memory beyond the inputs and the
        saved weights, and `max_iterations` its loops. Without `fuse` it runs node by node.
        """
        if out is not None and (outputs is not None or not isinstance(out, Mapping)):
            raise Error("out is a dict of arrays, whose keys take the place of outputs")
        if not isinstance(inputs, (dict, Mapping, type(None))):
            raise Error(f"the inputs are a dict by name, not {type(inputs).__name__}; the graph "
                        f"needs {', '.join(each.name for each in self.inputs) or 'none'}")
        return self._native.run(
            dict(inputs or {}), _names(outputs) or self._own_outputs, dict(out or {}), threads,
            seed, timeout, bool(fuse), max_bytes, max_iterations, None)

    def keep_plans(self, count: int) -> None:
        """Sets for how many sets of input shapes plans are kept; at first it is 8."""
        self._native.keep_plans(count)

    def __reduce__(self) -> tuple[Any, ...]:
        plugins = {each.name: os.fspath(each.path) for each in self._plugins if each.path}
        data = {name: bytes(file) for name, file in self._data.items()}
        return _restore, (bytes(self._model), data, plugins, self._overrides)

    def __copy__(self) -> "Graph":
        return self

    def __deepcopy__(self, memo: object) -> "Graph":
        return self

    def __repr__(self) -> str:
        inputs = ", ".join(each.name for each in self.inputs)
        return f"<opdock graph ({inputs}) -> ({', '.join(self._own_outputs)})>"


def _restore(model: bytes, data: dict[str, bytes], plugins: dict[str, str],
             overrides: list[str]) -> Graph:
    """Stored pickles call this, so its module, its name and its arguments must stay."""
    import tempfile  # Here, since it is slow to import.

    loaded = {plugin.name for plugin in _core.plugins()}
    for name, path in plugins.items():
        if name not in loaded:
            _core.load_plugin(path)
    if missing := set(overrides) - set(overrides_among(_core.plugins())):
        raise Error(f"the graph needs its overrides of {sorted(missing)}; register them first")
    if not data:
        return Graph.load(model)
    with tempfile.TemporaryDirectory() as folder:
        for name, content in data.items():
            path = os.path.join(folder, name)
            os.makedirs(os.path.dirname(path), exist_ok=True)
            with open(path, "wb") as file:
                file.write(content)
        with tempfile.NamedTemporaryFile(dir=folder) as model_file:
            model_file.write(model)
            model_file.flush()
            graph = Graph.load(model_file.name)
    graph._model, graph._data = model, data
    return graph
