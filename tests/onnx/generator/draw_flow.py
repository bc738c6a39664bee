"""Recipes for subgraphs, sequences, optionals and functions. Each draws several nodes."""

from typing import Any, Callable

import numpy as np
from onnx import AttributeProto, helper

from draft import Draft, Value, declared, ints, recipe

FLOAT = np.dtype("float32")
STRUCTURAL = "If Loop Scan SequenceMap SequenceInsert SplitToSequence Optional Constant".split()


def subgraph(g: Draft, inputs: list[Any], draw: Callable[..., list[str]]) -> Any:
    """`draw` gets the names of the inputs, each a type and a shape, or None for a sequence."""
    outer, g.nodes = g.nodes, []
    names = [g.name() for _ in inputs]
    results = draw(*names)
    made = {name for node in g.nodes for name in node.output}
    outputs = [name if name in made else g.emit("Identity", [name])[0] for name in results]
    nodes, g.nodes = g.nodes, outer
    formals = [declared(name, *kind) if kind
               else helper.make_tensor_sequence_value_info(name, 1, None)
               for name, kind in zip(names, inputs)]
    return helper.make_graph(nodes, g.name(), formals,
                             [helper.make_empty_tensor_value_info(name) for name in outputs])


def mixed(g: Draft, x: Any, outer: Value, depth: int = 0) -> str:
    """Something of the shape of x, made of it, a value of an outer graph, and perhaps more flow."""
    kind = g.randrange(3 if depth > 1 or g.opset < 11 else 5)
    if kind == 3:
        return branch(g, x, outer, depth + 1)[0]
    if kind == 4:
        return loop(g, x, outer, depth + 1)[0]
    return g.emit(["Add", "Mul", "Sub"][kind], [g.emit("Tanh", [x])[0], outer])[0]


def branch(g: Draft, x: Any, outer: Value, depth: int) -> list[str]:
    total = g.emit("ReduceSum", [x], keepdims=0)[0]
    arms = [subgraph(g, [], lambda: [mixed(g, x, outer, depth), g.choice([outer.name, total])])
            for _ in range(2)]
    condition = g.emit("Less", [total, np.float32(0.123)])[0] if g.flag() else g.array(bool, [])
    return g.emit("If", [condition], 2, then_branch=arms[0], else_branch=arms[1])


def loop(g: Draft, x: Any, outer: Value, depth: int) -> list[str]:
    stops_early, last = g.flag(), g.given(ints(g.randint(0, 2)))

    def body(count: str, condition: str, state: str) -> list[str]:
        goes_on = g.emit("Less", [count, last])[0] if stops_early else condition
        return [goes_on, mixed(g, state, outer, depth), g.choice([state, count])]

    drawn = subgraph(g, [(np.int64, []), (bool, []), (FLOAT, None)], body)
    limit = None if stops_early and g.flag() else ints(g.randint(depth == 0, 3))
    return g.emit("Loop", [limit, np.array(True), x], 2, body=drawn)


@recipe("If Loop")
def flow(g: Draft) -> None:
    x = g.first(dtype=FLOAT)
    outer = g.given(g.array(FLOAT, g.broadcastable(x.shape)))
    g.outputs = (branch if g.op == "If" else loop)(g, x, outer, 0)


@recipe("Scan")
def scan(g: Draft) -> None:
    shape, length, count = g.sizes(g.randint(1, 2)), g.size(), g.randint(1, 2)
    outer = g.given(g.array(FLOAT, shape[-1:]))

    def body(state: str, *items: str) -> list[str]:
        total = g.emit("Sum", [mixed(g, state, outer, 1), *items])[0]
        return [total, g.emit("Neg", [total])[0]]

    drawn = subgraph(g, [(FLOAT, shape)] * (1 + count), body)
    directions = g.maybe(g.each(count, 0, 1))
    if g.opset < 9:
        batch = g.randint(1, 3)
        g.node(g.maybe(ints(g.each(batch, 1, length))), g.array(FLOAT, [batch] + shape),
               *[g.array(FLOAT, [batch, length] + shape) for _ in range(count)], outputs=2,
               body=drawn, num_scan_inputs=count, directions=directions)
        return
    axes = g.each(count, 0, len(shape))
    g.node(g.array(FLOAT, shape), *[g.array(FLOAT, shape[:k] + [length] + shape[k:]) for k in axes],
           outputs=2, body=drawn, num_scan_inputs=count, scan_input_directions=directions,
           scan_input_axes=[g.signed(axis, len(shape) + 1) for axis in axes],
           scan_output_axes=g.maybe([g.axis(len(shape) + 1)]),
           scan_output_directions=g.maybe([g.flag()]))


def show(g: Draft, sequence: str, rank: int, stacks: int = 0) -> list[str]:
    return (g.emit("ConcatFromSequence", [sequence], axis=g.axis(rank + stacks), new_axis=stacks)
            + g.emit("SequenceLength", [sequence]))


@recipe("SequenceInsert")
def edited_sequence(g: Draft) -> None:
    """Every version is shown at the end, since an edit must leave the earlier ones alone."""
    shape, dtype = g.sizes(2), g.choice([FLOAT, np.dtype("int64")])
    versions = [(g.emit("SequenceConstruct", [g.array(dtype, shape) for _ in range(2)])[0], 2)]
    for _ in range(g.randint(1, 5)):
        sequence, size = g.choice(versions)
        position = g.maybe(ints(g.randint(-size, size - 1)), 0.4)
        if size > 1 and g.flag(0.4):
            versions.append((g.emit("SequenceErase", [sequence, position])[0], size - 1))
        else:
            operands = [sequence, g.array(dtype, shape), position]
            versions.append((g.emit("SequenceInsert", operands)[0], size + 1))
    for sequence, size in versions:
        g.outputs += show(g, sequence, 2, g.flag())
        g.outputs += g.emit("SequenceAt", [sequence, ints(g.randint(-size, size - 1))])


@recipe("SplitToSequence")
def split(g: Draft) -> None:
    x = g.first(2, 3, dtype=FLOAT)
    axis = g.axis(x.rank)
    cut = g.randint(0, x.shape[axis])
    sizes = g.choice([None, ints(g.size()), ints([cut, x.shape[axis] - cut])])
    parts = g.emit(g.op, [x, sizes], axis=axis, keepdims=int(sizes is not None or g.flag()))[0]
    g.outputs = g.emit("SequenceLength", [parts])
    g.outputs += [g.emit("SequenceAt", [parts, ints(k)])[0] for k in (0, -1)]


@recipe("SequenceMap")
def mapped(g: Draft) -> None:
    """The sequence is built in a loop."""
    x = g.first(1, 2, dtype=FLOAT)

    def append(count: str, condition: str, sequence: str) -> list[str]:
        item = g.emit("Mul", [x, g.emit("Cast", [count], to=1)[0]])[0]
        return [condition, g.emit("SequenceInsert", [sequence, item])[0]]

    body = subgraph(g, [(np.int64, []), (bool, []), None], append)
    built = g.emit("Loop", [ints(g.size()), np.array(True), g.emit("SequenceEmpty", [])[0]],
                   body=body)[0]
    each = subgraph(g, [(FLOAT, x.shape)] * 3, lambda *names: g.emit("Sum", names))
    g.outputs = show(g, g.emit(g.op, [built, x, built], body=each)[0], x.rank, 1)


@recipe("Optional")
def optional(g: Draft) -> None:
    x = g.first(dtype=FLOAT)
    kind = helper.make_tensor_type_proto(1, x.shape)
    full = subgraph(g, [], lambda: [g.emit("Optional", [x])[0]])
    empty = subgraph(g, [], lambda: [g.emit("Optional", [], type=kind)[0]])
    either = g.emit("If", [g.array(bool, [])], then_branch=full, else_branch=empty)[0]
    has_element = g.emit("OptionalHasElement", [either])[0]
    g.outputs = [has_element] + g.emit(
        "If", [has_element], else_branch=subgraph(g, [], lambda: g.emit("Neg", [x])),
        then_branch=subgraph(g, [], lambda: g.emit("OptionalGetElement", [either])))


@recipe("Constant")
def functions(g: Draft) -> None:
    """A function that calls another, and hands its attributes on."""
    def referring(node: Any, name: str, to: str) -> Any:
        node.attribute.add(name=name, type=AttributeProto.FLOAT, ref_attr_name=to)
        return node

    opsets = [helper.make_opsetid("", g.opset), helper.make_opsetid("local", 1)]
    inner = [referring(helper.make_node("LeakyRelu", ["x"], ["y"]), "alpha", "slope")]
    outer = [referring(helper.make_node("inner", ["x"], ["t"], domain="local"), "slope", "leak"),
             referring(helper.make_node("Constant", [], ["c"]), "value_float", "shift"),
             helper.make_node("Add", ["t", "c"], ["y"])]
    g.functions = [
        helper.make_function("local", "inner", ["x"], ["y"], inner, opsets, ["slope"]),
        helper.make_function("local", "outer", ["x"], ["y", "t"], outer, opsets, ["leak"],
                             [helper.make_attribute("shift", 1.5)])]
    g.outputs = [g.first(dtype=FLOAT).name]
    for _ in range(2):
        g.outputs = g.emit("outer", g.outputs[:1], 2, "local", leak=g.maybe(0.5),
                           shift=g.maybe(-1.0))
