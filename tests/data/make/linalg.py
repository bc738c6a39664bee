"""Cases for the linalg plugin, from NumPy. Small whole numbers keep every answer exact."""

from typing import Any

import numpy as np

from cases import Cases, of

cases = Cases("linalg")
rng = np.random.default_rng(1)


def array(*shape: int, dtype: str = "float32") -> Any:
    return rng.integers(-4, 5, shape).astype(dtype)


SHAPES: list[tuple[tuple[int, ...], tuple[int, ...]]] = [
    ((7, 5), (5, 19)), ((1, 9), (9, 3)), ((3, 70), (70, 1)), ((4,), (4,)), ((4,), (4, 3)),
    ((3, 4), (4,)), ((4,), (2, 4, 3)), ((4,), (1, 4, 3)), ((2, 3, 4), (4,)), ((2, 3, 4), (4, 5)),
    ((3, 4), (2, 4, 5)), ((2, 1, 3, 4), (3, 4, 2)), ((2, 3), (1, 1, 3, 2)), ((2, 3, 4), (2, 4, 1)),
    ((3, 0), (0, 2)), ((0, 3), (3, 2)), ((2, 3), (3, 0)), ((0, 2, 3), (1, 3, 2)), ((0,), (0,))]
for left, right in SHAPES:
    a, b = array(*left), array(*right)
    cases.add("matmul", [a, b], a @ b)
for name in "float16", "float64", "int32":
    a, b = array(2, 3, 4, dtype=name), array(2, 4, 9, dtype=name)
    cases.add("mmul", [a, b], a @ b)
for name in "int8", "uint16", "int64":
    limits = np.iinfo(name)
    a, b = (rng.integers(limits.min, limits.max, (3, 3)).astype(name) for _ in "ab")
    cases.add("matmul", [a, b], a @ b, name="integers wrap")
a, b = array(2, 4, 3), array(2, 5, 4)
cases.add("matmul", [a, b], (a.mT @ b.mT).mT / 2, iargs=[1, 1, 1], params=[0.5, 7])
cases.add("matmul", [a.astype("int32"), b], a.mT @ b.mT, iargs=[1, 1])
cases.add("matmul", [of.float32([[np.inf, 1], [1, 1]]), of.float32([[0, 1], [1, 1]])],
          of.float32([[np.nan, np.inf], [1, 2]]))
cases.error("matmul", [array(2, 3), array(2, 3)], "inner sizes differ")
cases.error("matmul", [array(2, 2, 3), array(3, 3, 2)], "batches do not broadcast")
cases.error("matmul", [array(), array(1, 1)], "rank 0")
cases.error("matmul", [array(2, 2, dtype="bool")] * 2, "bool")
cases.error("matmul", [array(2, 2, dtype="int32")] * 2, "scaled integers", params=[0.5])

x, w, bias = array(5, 3), array(3, 18), array(18)
cases.add("xw_plus_b", [x, w, bias], x @ w + bias)
cases.add("xw_plus_b", [x, w.T, bias[None]], x @ w + bias, iargs=[1])
cases.add("xw_plus_b", [x.T, w.T, bias], x @ w + bias, iargs=[1, 1, 0])
cases.add("xw_plus_b", [x, w, bias[:5]], (x @ w).T + bias[:5], iargs=[0, 0, 1])
cases.add("relu_layer", [x, w, bias], np.maximum(x @ w + bias, 0))
x[0, 0] = np.nan
cases.add("relu_layer", [x, w, bias], np.maximum(x @ w + bias, 0), name="NaN stays")
cases.error("xw_plus_b", [x, w, bias[:5]], "wrong bias")
cases.error("relu_layer", [x, w], "no bias")

a, b = array(2, 3, 4), array(4, 5, 2)
cases.add("tensormmul", [a, b], np.tensordot(a, b, ([0, 2], [2, 0])), iargs=[2, 0, -1, 2, 2, 0])
cases.add("tensordot", [a, b], np.tensordot(a, b, 1), iargs=[1, 2, 1, 0])
cases.add("tensormmul", [a[0], b[0, 0]], np.tensordot(a[0], b[0, 0], 0), iargs=[0, 0])
cases.add("tensormmul", [a, a], np.tensordot(a, a, 3), iargs=[3, 0, 1, 2] * 2)
cases.error("tensormmul", [a, b], "sizes differ", iargs=[1, 0, 1, 0])
cases.error("tensormmul", [a, b], "repeated axis", iargs=[2, 0, 0, 2, 2, 2])
cases.error("tensormmul", [a, b], "too few arguments", iargs=[2, 0, 2, 2, 2])

for x in array(3, 3), array(2, 3, 5), array(4, 2, dtype="int32"), array(2, 0, 3), array(1, 1):
    cases.add("trace", [x], np.trace(x, axis1=-2, axis2=-1, dtype=x.dtype))
cases.error("trace", [array(3)], "a vector")

first, second, third, fourth = array(2, 3), array(2, 3), array(3, 4), array(3, 4)
scales = of.float32([2, -1])
products = [2 * first @ third, -second @ fourth]
cases.add("batched_gemm", [scales, scales, first, second, third, fourth], products)
cases.add("batched_gemm", [scales, scales, first.T, second.T, third, fourth], products,
          iargs=[1, 0])
cases.error("batched_gemm", [scales, scales, first, second, third], "lists of two lengths")
cases.save()
