"""A small, fast runtime for tensor ops, ONNX models and SameDiff models.

    y = opdock.op("transform_strict/tanh")(x)
    outputs = opdock.Graph.load("model.onnx").run({"x": x})

`register` and `compose` make a native op of a Python function. `opdock.onnxruntime` stands in for
ONNX Runtime.
"""

from importlib import import_module as _import_module
from typing import Any as _Any

from ._callback import Spec, callback
from ._core import (Error, OpNotFound, Plugin, Stopped, __version__, load_plugin, plugins,
                    set_threads, threads, unload_plugin)
from ._define import compose, register
from ._graph import Description, Graph, Node, Obstacle, Variable
from ._op import Attribute, Op, op, ops
from ._value import Value

__all__ = [
    "Attribute", "Description", "Error", "Graph", "Node", "Obstacle", "Op", "OpNotFound", "Plugin",
    "Spec", "Stopped", "Value", "Variable", "__version__", "callback", "compose", "load_plugin",
    "op", "ops", "plugins", "prefix", "register", "set_threads", "threads", "unload_plugin",
]

prefix: str = __path__[0]
"""The folder of bin, include and lib. To build a plugin, give it to CMake as CMAKE_PREFIX_PATH."""


def __getattr__(name: str) -> _Any:
    if name == "onnxruntime":
        return _import_module("opdock.onnxruntime")
    raise AttributeError(f"module 'opdock' has no attribute {name!r}")
