"""peers.py PEER THREADS ROW...: times one Python peer on rows of rows.py, and prints JSON.

A peer turns a case into the ways of writing it that were found fastest, with outputs preallocated
where it allows that. Each way returns its result, or None if that is in `case.out`.
"""

import json
import os
import sys
from typing import Any, Callable

import numpy as np
from scipy import special

from measure import best_seconds, onnx_session, pinned
from rows import BINARY, CHAINS, CONVS, RANDOM, UNARY, Case, aligned, formula

Way = Callable[[], Any]
SECONDS_PER_WAY = 0.03


def numpy_ways(c: Case, _threads: int) -> list[Way]:
    a, b, out, op = c.a, c.b, c.out, c.op
    if c.reduction:
        method, axis = getattr(a, c.reduction), c.axis
        ways: list[Way] = [lambda: method(axis=axis, out=out)]
        if c.reduction == "sum" and axis is not None:
            spec = "ij->j" if axis == 0 else "ij->i"
            ways.append(lambda: np.einsum(spec, a, out=out))
        return ways
    if op == "sigmoid":
        return [lambda: special.expit(a, out),
                lambda: np.reciprocal(np.add(np.exp(np.negative(a, out), out), 1, out), out)]
    if op in UNARY:
        f = getattr(special if op == "erf" else np, op)
        return [lambda: f(a, out)]
    if op in (*BINARY, "matmul"):
        f = getattr(np, {"scalar_mul": "multiply", "pow": "power", "matmul": op}.get(op, "add"))
        y = {"scalar_mul": np.array(1.5, a.dtype), "add_transposed": b.T}.get(op, b)
        return [lambda: f(a, y, out)]
    if op in CONVS:
        return []
    rng, scratch = np.random.Generator(np.random.SFC64(1)), aligned(a.shape, a.dtype, 3)
    vecdot = getattr(np, "vecdot")  # New in NumPy 2.

    def chain() -> Any:
        np.multiply(np.add(np.multiply(a, b, out), a, out), 0.5, out)
        return np.subtract(np.sqrt(np.add(np.abs(out, out), 1, out), out), b, out)

    rest: dict[str, Way] = {
        "copy": lambda: np.copyto(out, a),
        "euclidean": lambda: np.sqrt(vecdot(np.subtract(a, b, scratch), scratch, out=out), out),
        "cosine": lambda: np.divide(a @ b, np.sqrt(vecdot(a, a) * (b @ b)), out),
        "uniform": lambda: rng.random(dtype=a.dtype, out=out),
        "normal": lambda: rng.standard_normal(dtype=a.dtype, out=out),
        "chain8": lambda: np.tanh(chain(), out),
        "chain8_arith": lambda: np.multiply(chain(), a, out),
    }
    return [rest[op]]


def torch_ways(c: Case, threads: int) -> list[Way]:
    import torch
    import torch.nn.functional as F

    torch.set_num_threads(threads)
    torch.set_grad_enabled(False)
    a, b, out = map(torch.from_numpy, (c.a, c.b, c.out))
    op = c.op
    if c.reduction:
        f = getattr(torch, {"max": "amax"}.get(c.reduction, c.reduction))
        options = {"correction": 0} if c.reduction == "var" else {}
        dim = (0, 1) if c.axis is None and c.reduction != "argmax" else c.axis
        return [lambda: f(a, dim, out=out, **options)]
    if op in CONVS:
        x, w = (t.contiguous(memory_format=torch.channels_last) for t in (a, b))
        return [lambda: F.conv2d(a, b, None, c.stride, c.pad, 1, c.groups),
                lambda: F.conv2d(x, w, None, c.stride, c.pad, 1, c.groups)]
    if op in UNARY:
        f = getattr(torch, op)
        return [lambda: f(a, out=out)]
    if op in (*BINARY, "matmul"):
        f = {"scalar_mul": torch.mul, "pow": torch.pow, "matmul": torch.mm}.get(op, torch.add)
        y = {"scalar_mul": torch.tensor(1.5), "add_transposed": b.t()}.get(op, b)
        return [lambda: f(a, y, out=out)]
    norm, scratch = torch.linalg.vector_norm, torch.from_numpy(aligned(c.a.shape, c.a.dtype, 3))
    if op == "euclidean":
        row = b[None]
        return [lambda: norm(torch.sub(a, b, out=scratch), dim=1, out=out),
                lambda: torch.cdist(a, row, compute_mode="donot_use_mm_for_euclid_dist")[:, 0]]
    if op == "cosine":
        return [lambda: torch.mv(a, b, out=out).div_(norm(a, dim=1).mul_(norm(b))),
                lambda: F.cosine_similarity(a, b)]

    def chain() -> Any:
        return torch.mul(a, b, out=out).add_(a).mul_(0.5).abs_().add_(1).sqrt_().sub_(b)

    return [{"copy": lambda: out.copy_(a), "uniform": out.uniform_, "normal": out.normal_,
             "chain8": lambda: chain().tanh_(), "chain8_arith": lambda: chain().mul_(a)}[op]]


def onnx_steps(c: Case) -> list[tuple[Any, ...]]:
    """(operator, inputs[, attributes]) for each node. "_" is the last result, and "N" step N's."""
    drop = {"keepdims": 0}
    if c.reduction == "argmax" and c.axis is None:
        return [("Reshape", "a flat"), ("ArgMax", "_", drop)]
    if c.reduction == "argmax":
        return [("ArgMax", "a", {"axis": c.axis, **drop})]
    axes = "" if c.axis is None else f" axis{c.axis}"
    if c.reduction == "var":
        return [("ReduceMean", "a" + axes), ("Sub", "a _"), ("Mul", "_ _"),
                ("ReduceMean", "_" + axes, drop)]
    if c.reduction:
        return [("Reduce" + c.reduction.title(), "a" + axes, drop)]
    if c.op in CONVS:
        return [("Conv", "a weights",
                 {"strides": [c.stride] * 2, "pads": [c.pad] * 4, "group": c.groups})]
    if c.op in UNARY:
        return [(c.op.title(), "a")]
    chain = [("Mul", "a b"), ("Add", "_ a"), ("Mul", "_ half"), ("Abs", "_"), ("Add", "_ one"),
             ("Sqrt", "_"), ("Sub", "_ b")]
    rest: dict[str, list[tuple[Any, ...]]] = {
        "copy": [("Identity", "a")], "scalar_mul": [("Mul", "a factor")],
        "add_transposed": [("Transpose", "b"), ("Add", "a _")],
        "pow": [("Pow", "a b")], "matmul": [("MatMul", "a b")],
        "euclidean": [("Sub", "a b"), ("ReduceL2", "_ axis1", drop)],
        "cosine": [("MatMul", "a b"), ("ReduceL2", "a axis1", drop), ("ReduceL2", "b", drop),
                   ("Mul", "1 2"), ("Div", "0 _")],
        "uniform": [("RandomUniformLike", "a")], "normal": [("RandomNormalLike", "a")],
        "chain8": [*chain, ("Tanh", "_")], "chain8_arith": [*chain, ("Mul", "_ a")],
    }
    return rest.get(c.op, [("Add", "a b")])


def onnxruntime_ways(c: Case, threads: int) -> list[Way]:
    from onnx import helper, numpy_helper
    from onnxruntime.capi import onnxruntime_pybind11_state as errors

    def info(name: str, x: Any) -> Any:
        dtype = helper.np_dtype_to_tensor_dtype(x.dtype)
        return helper.make_tensor_value_info(name, dtype, x.shape)

    nodes = [helper.make_node(op, [str(i - 1) if x == "_" else x for x in names.split()],
                              [str(i)], **dict(*attributes))
             for i, (op, names, *attributes) in enumerate(onnx_steps(c))]
    used, output = {x for node in nodes for x in node.input}, nodes[-1].output[0]
    constants = {"weights": c.b, "flat": np.array([-1]), "axis0": np.array([0]),
                 "axis1": np.array([1]), "half": np.array(0.5, c.a.dtype),
                 "one": np.array(1, c.a.dtype), "factor": np.array(1.5, c.a.dtype)}
    inputs = {name: x for name, x in (("a", c.a), ("b", c.b)) if name in used}
    graph = helper.make_graph(
        nodes, c.op, [info(name, x) for name, x in inputs.items()], [info(output, c.out)],
        [numpy_helper.from_array(x, name) for name, x in constants.items() if name in used])
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 20)], ir_version=9)
    try:
        session = onnx_session(model.SerializeToString(), threads)
    except errors.NotImplemented:
        return []  # It has no kernel for this type.
    binding = session.io_binding()
    for name, x in inputs.items():
        binding.bind_input(name, "cpu", 0, x.dtype, x.shape, x.ctypes.data)
    binding.bind_output(output, "cpu", 0, c.out.dtype, c.out.shape, c.out.ctypes.data)
    return [lambda: session.run_with_iobinding(binding)]


def numexpr_ways(c: Case, threads: int) -> list[Way]:
    import numexpr

    numexpr.set_num_threads(threads)
    values = (c.a, c.b, np.array(0.5, c.a.dtype), np.array(1, c.a.dtype))
    signature = [(name, numexpr.necompiler.getType(c.a)) for name in ("a", "b", "half", "one")]
    program = numexpr.NumExpr(CHAINS[c.op], signature)
    return [lambda: program(*values, out=c.out, ex_uses_vml=False)]


def jax_ways(c: Case, _threads: int) -> list[Way]:
    import jax
    import jax.numpy as jnp
    import jax.scipy.special

    jax.config.update("jax_enable_x64", c.a.dtype == np.float64)
    jax.config.update("jax_cpu_enable_async_dispatch", False)
    a, b = jnp.array(c.a), jax.random.key(1) if c.op in RANDOM else jnp.array(c.b)

    def f(a: Any, b: Any) -> Any:
        if c.reduction:
            return getattr(jnp, c.reduction)(a, axis=c.axis)
        if c.op in CONVS:
            return jax.lax.conv_general_dilated(a, b, [c.stride] * 2, [(c.pad, c.pad)] * 2,
                                                feature_group_count=c.groups)
        if c.op in RANDOM:
            return getattr(jax.random, c.op)(b, a.shape, a.dtype)
        return formula(c.op, jnp, jax.scipy.special)(a, b)

    # Donating the previous result is how JAX reuses an output buffer.
    compiled = jax.jit(lambda a, b, _: f(a, b), donate_argnums=2, keep_unused=True)
    spec = jax.eval_shape(f, a, b)
    result = jnp.zeros(spec.shape, spec.dtype)

    def call() -> Any:
        nonlocal result
        result = compiled(a, b, result).block_until_ready()
        return result

    return [call]


PEERS = {"numpy": numpy_ways, "torch": torch_ways, "onnxruntime": onnxruntime_ways,
         "numexpr": numexpr_ways, "jax": jax_ways}


def main(peer: str, threads: int, names: list[str]) -> None:
    if peer == "jax":  # Its pool has a thread for each CPU that it may use.
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[-threads:])
    rows = []
    for name in names:
        if peer == "numexpr" and name.split("/")[0] not in CHAINS:
            continue
        case = Case(name)
        for way in PEERS[peer](case, threads):
            case.out.fill(0)
            result = way()
            if not case.is_correct(case.out if result is None else result):
                print(f"wrong result, not timed: {name} in {peer}", file=sys.stderr)
                continue
            with pinned(1 if peer == "jax" else threads):
                seconds = best_seconds(way, SECONDS_PER_WAY)
            rows.append({"name": name, "peer": peer, "threads": threads, "seconds": seconds})
    print(json.dumps(rows))


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]), sys.argv[3:])
