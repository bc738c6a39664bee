#!/usr/bin/env python3
"""Records a few small random models of every op in tests/data, with the oracles' answers: as calls
in ops/onnx.jsonl, and as models in graphs/onnx.npz. It never asks opdock."""

import importlib
import itertools
import sys
from pathlib import Path
from typing import Any, Iterator

import numpy as np
from onnx import helper, numpy_helper

from draft import RECIPES, SMOOTH
from oracles import STRUCTURAL, Case, draw

DATA = Path(__file__).resolve().parents[2] / "data"
MOST_ELEMENTS = 250


def settled(op: str, followers: int = 0) -> Iterator[tuple[Case, list[Any]]]:
    """Small cases on which no two oracles disagree, with their answers."""
    for seed in range(300):
        case = draw(op, seed, followers, largest=4)
        if case is None:
            continue
        want, *others = case.answers.values()
        size = sum(array.size for array in [*operands(case).values(), *want])
        if 0 < size <= MOST_ELEMENTS * (1 + followers) and not any(
                case.difference(other, want) for other in others):
            yield case, want


def fits_numpy(answered: tuple[Case, list[Any]]) -> bool:
    case, want = answered
    return all(array.dtype.name != "bfloat16" for array in [*case.draft.feeds.values(), *want])


def operands(case: Case) -> dict[str, Any]:
    tensors = {tensor.name: tensor for tensor in case.model.graph.initializer}
    tensors |= {node.output[0]: node.attribute[0].t for node in case.model.graph.node
                if node.op_type == "Constant"}
    return case.draft.feeds | {name: numpy_helper.to_array(t) for name, t in tensors.items()}


def tolerance(case: Case, want: list[Any]) -> list[float]:
    return [float(f"{max(column):.2g}") for column in zip(*map(case.tolerance, want))]


def plain(value: Any) -> Any:
    if isinstance(value, list):
        return [plain(item) for item in value]
    if hasattr(value, "dims"):
        return numpy_helper.to_array(value)
    return value.decode() if isinstance(value, bytes) else value


def record_ops() -> None:
    sys.path.append(str(DATA / "make"))
    cases = importlib.import_module("cases").Cases("onnx")
    for op in sorted(set(RECIPES) - set(STRUCTURAL)):
        for case, want in itertools.islice(settled(op), 5):
            node, arrays = case.model.graph.node[-1], operands(case)
            rtol, atol = tolerance(case, want)
            cases.add(f"onnx.{op}", [arrays[name] for name in node.input if name], want,
                      absent=[k for k, name in enumerate(node.input) if not name],
                      attributes={attribute.name: plain(helper.get_attribute_value(attribute))
                                  for attribute in node.attribute},
                      opset=case.draft.opset, outputs=len(want), rtol=rtol, atol=atol)
    cases.save()


def record_graphs() -> None:
    """In the layout of data/make/graphs.py."""
    wanted = [(op, 10 if op in STRUCTURAL else 1, 0) for op in RECIPES]
    wanted += [(op, 1, 3) for op in SMOOTH] + [("Conv", 20, 2)]
    arrays = {}
    for op, count, followers in wanted:
        for case, want in itertools.islice(filter(fits_numpy, settled(op, followers)), count):
            arrays[f"{case.label}/graph"] = np.frombuffer(case.model.SerializeToString(), np.uint8)
            arrays[f"{case.label}/tolerance"] = np.array(tolerance(case, want))
            arrays |= {f"{case.label}/in/{name}": x for name, x in case.draft.feeds.items()}
            arrays |= {f"{case.label}/out/{name}": y for name, y in zip(case.draft.outputs, want)}
    np.savez_compressed(DATA / "graphs" / "onnx", **arrays)
    print(f"onnx.npz: {sum(name.endswith('/graph') for name in arrays)} graphs")


if __name__ == "__main__":
    record_ops()
    record_graphs()
