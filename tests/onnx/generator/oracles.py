"""Drawing valid models, and asking ONNX Runtime and ONNX's reference what they give."""

import copy
import os
import warnings
from dataclasses import dataclass
from typing import Any, Optional

import numpy as np
import onnx
from onnx import defs, helper, numpy_helper, version_converter
from onnx.reference import ReferenceEvaluator

import draw_flow
import draw_layers  # noqa: F401 (Importing a module lists its recipes.)
import draw_math  # noqa: F401
import draw_shapes  # noqa: F401
from draft import LAST_OPSET, RECIPES, SMOOTH, Draft, Unsuitable, Value, is_float

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
warnings.simplefilter("ignore")
Arrays = list[Any]


@dataclass
class Case:
    label: str
    draft: Draft
    model: Any
    answers: dict[str, Arrays]  # By oracle; there is at least one.

    def tolerance(self, want: Any) -> tuple[float, float]:
        """The oracles round half floats at every step, and sum in an order of their own."""
        arrays = [*self.draft.feeds.values(), *next(iter(self.answers.values()))]
        codes = [tensor.data_type for tensor in self.draft.initialisers]
        names = {array.dtype.name for array in arrays}
        names |= {helper.tensor_dtype_to_np_dtype(code).name for code in codes}
        relative = 6e-2 if "bfloat16" in names else 1e-2 if "float16" in names else 1e-4
        if not is_float(want.dtype):
            return 0, 0
        sizes = np.abs(want.astype(float))
        return relative, relative * max(float(sizes[np.isfinite(sizes)].max(initial=0)), 0.1)

    def difference(self, got: Arrays, want: Arrays) -> Optional[str]:
        for k, (a, b) in enumerate(zip(got, want)):
            # NumPy's files hold bfloat16 as float32.
            types = {x.dtype.name.replace("bfloat16", "float32") for x in (a, b)}
            if len(types) > 1 or a.shape != b.shape:
                return f"output {k} is {a.dtype}{list(a.shape)}, not {b.dtype}{list(b.shape)}"
            same = (np.isclose(a.astype(float), b.astype(float), *self.tolerance(b), equal_nan=True)
                    if is_float(b.dtype) else a == b)
            if not np.all(same):
                at = np.flatnonzero(~np.asarray(same))[0]
                return f"output {k} has {a.flat[at]} at {at}, not {b.flat[at]}"
        return None


def ask_runtime(model: Any, feeds: dict[str, Any]) -> Arrays:
    import onnxruntime
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.log_severity_level = 4
    options.intra_op_num_threads = 1
    onnxruntime.set_default_logger_severity(4)
    session = onnxruntime.InferenceSession(model.SerializeToString(), options, enable_fallback=0)
    return list(session.run(None, feeds))


def ask_reference(model: Any, feeds: dict[str, Any]) -> Arrays:
    return [np.asarray(array) for array in ReferenceEvaluator(model).run(None, feeds)]


def narrow(graph: Any) -> None:
    """Makes every float of a graph a float32."""
    tensors = [*graph.initializer]
    for attribute in (attribute for node in graph.node for attribute in node.attribute):
        tensors += [attribute.t] * attribute.HasField("t")
    for tensor in tensors:
        tensor.CopyFrom(numpy_helper.from_array(as_float32(numpy_helper.to_array(tensor)),
                                                tensor.name))
    for kind in (value.type.tensor_type for value in [*graph.input, *graph.output]):
        if kind.elem_type and is_float(helper.tensor_dtype_to_np_dtype(kind.elem_type)):
            kind.elem_type = onnx.TensorProto.FLOAT
    del graph.value_info[:]


def as_float32(array: Any) -> Any:
    return array.astype(np.float32) if is_float(array.dtype) else array


def ask_runtime_somehow(model: Any, feeds: dict[str, Any]) -> Arrays:
    """It lacks opset 6, and other floats than float32 for many ops, so those are converted."""
    if model.opset_import[0].version < 7:
        model = version_converter.convert_version(model, 7)
    try:
        return ask_runtime(model, feeds)
    except Exception:
        if any("Cast" in node.op_type for node in model.graph.node):
            raise
    types = [output.type.tensor_type.elem_type for output in model.graph.output]
    model = copy.deepcopy(model)
    narrow(model.graph)
    results = ask_runtime(model, {name: as_float32(array) for name, array in feeds.items()})
    return [array.astype(helper.tensor_dtype_to_np_dtype(code))
            for array, code in zip(results, types)]


def is_beyond_reference(model: Any) -> bool:
    """Where it gives an answer, but not the one that the specification does."""
    opset = model.opset_import[0].version
    for node in model.graph.node:
        op, settings = node.op_type, {attribute.name for attribute in node.attribute}
        if (op in ("Softmax", "LogSoftmax", "Hardmax") and opset < 13  # It does not flatten.
                or op == "BatchNormalization" and 7 <= opset < 14  # It always trains.
                or op == "GridSample" and b"cubic" in node.SerializeToString()  # It clamps twice.
                or op == "AveragePool" and opset < 7  # It counts the padding.
                or "broadcast" in settings and "axis" in settings  # It ignores the axis,
                or op in ("RNN", "GRU", "LSTM") and len(node.input) > 4 and node.input[4]  # lengths
                or {"clip", "activations"} & settings):  # and these.
            return True
    return False


def has_declared_shape(array: Any, output: Any) -> bool:
    """As far as ONNX's own inference knows it."""
    return all(not axis.HasField("dim_value") or axis.dim_value == size
               for axis, size in zip(output.type.tensor_type.shape.dim, array.shape))


def answers_for(draft: Draft) -> tuple[Any, dict[str, Arrays]]:
    try:
        model = onnx.shape_inference.infer_shapes(draft.model(), check_type=True, strict_mode=True)
    except onnx.shape_inference.InferenceError:
        raise Unsuitable from None
    oracles = {"ONNX Runtime": ask_runtime_somehow}
    if not is_beyond_reference(model):
        oracles["the reference"] = ask_reference
    answers = {}
    for name, ask in oracles.items():
        try:
            arrays = ask(model, draft.feeds)
        except Exception:  # Each lacks some ops, types and versions, and fails in its own way.
            continue
        if ask is ask_reference and not all(map(has_declared_shape, arrays, model.graph.output)):
            continue
        # NumPy widens some integers.
        codes = [output.type.tensor_type.elem_type for output in model.graph.output]
        answers[name] = [array.astype(helper.tensor_dtype_to_np_dtype(code)) if code else array
                         for array, code in zip(arrays, codes)]
    if not answers:
        raise Unsuitable
    return model, answers


def opsets_of(op: str) -> list[int]:
    least = {"If": 11, "Loop": 11, "Constant": 13}.get(op, 6)
    return [opset for opset in range(least, LAST_OPSET + 1) if defs.has(op, opset)
            and (op == "GroupNormalization" or not defs.get_schema(op, opset).deprecated)]


def draw(op: str, seed: int, followers: int = 0, largest: int = 19) -> Optional[Case]:
    """A model of the op, and of some smooth ones after it; None if a few tries give none."""
    for attempt in range(20):
        draft = Draft(f"{op} {seed} {attempt}")
        # Each version of an op is as likely as the next, however long it lasted.
        versions = {defs.get_schema(op, opset).since_version for opset in opsets_of(op)}
        version = draft.choice(sorted(versions))
        draft.start(draft.choice([opset for opset in opsets_of(op)
                                  if defs.get_schema(op, opset).since_version == version]), largest)
        ops = [op]
        try:
            draft.op = op
            RECIPES[op](draft)
            model, answers = answers_for(draft)
            while len(ops) <= followers:
                last = next(iter(answers.values()))[0]
                if last.dtype not in (np.float32, np.float64) or last.size > 50000:
                    raise Unsuitable
                draft.previous = Value(draft.outputs[0], last.dtype, list(last.shape))
                ops.append(follow(draft))
                model, answers = answers_for(draft)
        except Unsuitable:
            continue
        return Case(f"{'+'.join(ops)} (opset {draft.opset}, seed {seed})", draft, model, answers)
    return None


def follow(draft: Draft) -> str:
    """Those that fuse with a layer are the most likely."""
    fusing = ["Add", "Mul", "Relu", "Clip", "BatchNormalization", "Conv", "Pad", "Transpose"]
    for _ in range(20):
        draft.op = draft.choice(fusing if draft.flag() else SMOOTH)
        if draft.opset not in opsets_of(draft.op):
            continue
        try:
            RECIPES[draft.op](draft)
        except Unsuitable:
            continue
        return draft.op
    raise Unsuitable


STRUCTURAL = draw_flow.STRUCTURAL
