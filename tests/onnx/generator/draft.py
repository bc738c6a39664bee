"""A random ONNX model while it is being drawn, and the list of the recipes that draw them."""

import random
from dataclasses import dataclass
from typing import Any, Callable, Optional, Sequence

import numpy as np
from onnx import TensorProto, defs, helper, numpy_helper

LAST_OPSET = 27
TYPES = {
    f"tensor({name})": helper.tensor_dtype_to_np_dtype(getattr(TensorProto, name.upper()))
    for name in "float double float16 bfloat16 bool int8 int16 int32 int64 uint8 uint16 uint32 "
                "uint64".split()
}


class Unsuitable(Exception):
    """The recipe cannot go on from what has been drawn so far."""


@dataclass
class Value:
    name: str
    dtype: Any
    shape: list[int]

    @property
    def rank(self) -> int:
        return len(self.shape)


def is_float(dtype: Any) -> bool:
    return "float" in np.dtype(dtype).name


def code_of(dtype: Any) -> int:
    return int(helper.np_dtype_to_tensor_dtype(np.dtype(dtype)))


def ints(values: Any) -> Any:
    return np.array(values, np.int64)


def declared(name: str, dtype: Any, shape: Optional[Sequence[int]] = None) -> Any:
    return helper.make_tensor_value_info(name, code_of(dtype), shape)


class Draft(random.Random):
    """`op` is the type that the recipe is to draw. It continues from any `previous` value."""

    def start(self, opset: int, largest: int) -> None:
        self.opset, self.largest = opset, largest
        self.op = ""
        self.previous: Optional[Value] = None
        self.nodes: list[Any] = []
        self.initialisers: list[Any] = []
        self.feeds: dict[str, Any] = {}
        self.outputs: list[str] = []
        self.functions: list[Any] = []
        self.numbers = np.random.default_rng(self.getrandbits(32))
        self.names = 0

    def name(self) -> str:
        self.names += 1
        return f"v{self.names}"

    def flag(self, chance: float = 0.5) -> int:
        return int(self.random() < chance)

    def maybe(self, value: Any, chance: float = 0.6) -> Any:
        return value if self.flag(chance) else None

    def size(self) -> int:
        return self.randint(1, self.largest if self.flag(0.15) else min(4, self.largest))

    def sizes(self, count: int) -> list[int]:
        return [self.size() for _ in range(count)]

    def each(self, count: int, low: int, high: int) -> list[int]:
        return [self.randint(low, high) for _ in range(count)]

    def axis(self, rank: int, negative_from: int = 11) -> int:
        return self.signed(self.randrange(rank), rank, negative_from)

    def signed(self, axis: int, rank: int, negative_from: int = 11) -> int:
        return axis - rank * self.flag() * (self.opset >= negative_from)

    def axes(self, rank: int) -> list[int]:
        return [self.signed(axis, rank) for axis in self.sample(range(rank), self.randint(1, rank))]

    def broadcastable(self, shape: list[int]) -> list[int]:
        kept = shape[self.randint(0, len(shape)) * self.flag():]
        return [1 if self.flag(0.25) else size for size in kept]

    def has(self, attribute: str) -> bool:
        return attribute in defs.get_schema(self.op, self.opset).attributes

    def type_of(self, index: int = 0, allowed: Callable[[Any], bool] = lambda _: True) -> Any:
        """A type that the op's input may have, or with a negative index its output."""
        schema = defs.get_schema(self.op, self.opset)
        formal = schema.inputs[index] if index >= 0 else schema.outputs[~index]
        types = [TYPES[name] for name in sorted(formal.types) if name in TYPES]
        types = [dtype for dtype in types if allowed(dtype)]
        return np.dtype("float32") if np.float32 in types and self.flag() else self.choice(types)

    def array(self, dtype: Any, shape: Sequence[int], low: float = -3, high: float = 3) -> Any:
        if dtype == bool:
            return np.asarray(self.numbers.random(shape) < 0.5)
        if is_float(dtype):  # Few digits keep the recorded cases short.
            return np.asarray(np.round(self.numbers.uniform(low, high, shape) * 64) / 64, dtype)
        least = max(np.ceil(low), np.iinfo(dtype).min)
        return np.asarray(self.numbers.integers(least, int(high) + 1, shape), dtype)

    def given(self, array: Any, fed: float = 0.5) -> Value:
        """The array as an input, an initialiser, or both, or a Constant."""
        name = self.name()
        if self.flag(fed):
            self.feeds[name] = array
        elif self.flag(0.7) or self.opset < 9:
            self.initialisers.append(numpy_helper.from_array(array, name))
        else:
            self.nodes.append(
                helper.make_node("Constant", [], [name], value=numpy_helper.from_array(array)))
        return Value(name, array.dtype, list(array.shape))

    def first(self, least: int = 0, most: int = 4, low: float = -3, high: float = 3,
              empty: float = 0, dtype: Any = None) -> Value:
        """The op's first input, of a rank from `least` to `most`."""
        if self.previous:
            if not least <= self.previous.rank <= most or 0 in self.previous.shape:
                raise Unsuitable
            return self.previous
        shape = self.sizes(self.randint(least, most))
        if shape and self.flag(empty):
            shape[self.randrange(len(shape))] = 0
        chosen = self.type_of() if dtype is None else dtype
        return self.given(self.array(chosen, shape, low, high), fed=0.9)

    def emit(self, op: str, inputs: Sequence[Any], outputs: int = 1, domain: str = "",
             **attributes: Any) -> list[str]:
        """Inputs are Values, names, arrays or None. Attributes that are None are left out."""
        names = [x if isinstance(x, str) else "" if x is None else
                 x.name if isinstance(x, Value) else self.given(np.asarray(x)).name for x in inputs]
        while names and not names[-1]:
            names.pop()
        results = [self.name() for _ in range(outputs)]
        self.nodes.append(helper.make_node(op, names, results, domain=domain, **attributes))
        return results

    def node(self, *inputs: Any, outputs: int = 1, **attributes: Any) -> None:
        """Adds the recipe's op, with those of the attributes that its version has."""
        known = {name: value for name, value in attributes.items() if self.has(name)}
        self.outputs = self.emit(self.op, inputs, outputs, **known)

    def model(self) -> Any:
        inputs = [declared(name, array.dtype, array.shape) for name, array in self.feeds.items()]
        outputs = [helper.make_empty_tensor_value_info(name) for name in self.outputs]
        graph = helper.make_graph(self.nodes, "drawn", inputs, outputs, self.initialisers)
        opsets = [helper.make_opsetid("", self.opset)]
        opsets += [helper.make_opsetid("local", 1)] * bool(self.functions)
        return helper.make_model(graph, opset_imports=opsets, functions=self.functions,
                                 ir_version=10)


Recipe = Callable[[Draft], None]
RECIPES: dict[str, Recipe] = {}
SMOOTH: list[str] = []


def recipe(ops: str, smooth: bool = False) -> Callable[[Recipe], Recipe]:
    """A smooth op takes any floats and magnifies no rounding error, so it may follow others."""
    def register(draw: Recipe) -> Recipe:
        RECIPES.update(dict.fromkeys(ops.split(), draw))
        SMOOTH.extend(ops.split() * smooth)
        return draw
    return register
