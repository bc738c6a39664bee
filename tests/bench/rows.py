"""The rows of the kernel benchmark, named op/type/elements, with their inputs and answers."""

import math
from typing import Any, Callable

import numpy as np
from scipy import special

SIZES = (16, 4 << 10, 256 << 10, 16 << 20)  # Square matrices of side 4, 64, 512 and 4096.
UNARY = ("exp", "log", "tanh", "sigmoid", "erf", "sin")
BINARY = ("add", "scalar_mul", "add_row", "add_col", "add_transposed", "pow")
AXES = {"all": None, "axis0": 0, "axis1": 1, "nx3": 1}  # nx3 is N x 3, along the short axis.
REDUCTIONS = tuple(f"{r}_{axes}" for r in ("sum", "max", "argmax", "var") for axes in AXES)
RANDOM = ("uniform", "normal")
CHAINS = {"chain8": "tanh(sqrt(abs((a*b+a)*half)+one)-b)",
          "chain8_arith": "(sqrt(abs((a*b+a)*half)+one)-b)*a"}
OPS = ("copy", *BINARY, *UNARY, *REDUCTIONS, "euclidean", "cosine", *RANDOM, *CHAINS)
F64_OPS = ("add", "exp", "log", "tanh", "erf", "sin", "sum_all")
CONVS = {  # Batch 1: input channels, output channels, side, kernel, stride, groups.
    "conv_stem7x7": (3, 64, 224, 7, 2, 1),
    "conv_3x3": (64, 64, 56, 3, 1, 1),
    "conv_1x1": (256, 1024, 14, 1, 1, 1),
    "conv_depthwise": (128, 128, 56, 3, 1, 128),
}
NAMES = (
    *(f"{op}/f32/{n}" for n in SIZES for op in OPS),
    *(f"{op}/f64/{n}" for n in SIZES[1:3] for op in F64_OPS),
    *(f"matmul/{dtype}/{512 * 512}" for dtype in ("f32", "f64")),
    *(f"{op}/f32/{c[0] * c[2] ** 2}" for op, c in CONVS.items()),
)


def aligned(shape: tuple[int, ...], dtype: Any, slot: int) -> Any:
    """An empty array aligned to 64 bytes. Slots start at different offsets within a page."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    raw = np.empty(size + 8192, np.uint8)
    start = -raw.ctypes.data % 4096 + 1024 * slot
    return raw[start:start + size].view(dtype).reshape(shape)


def formula(op: str, xp: Any, sp: Any) -> Callable[[Any, Any], Any]:
    """The op as a function of a and b, for a module like NumPy and its special functions."""
    def chain(a: Any, b: Any) -> Any:
        return xp.sqrt(xp.abs((a * b + a) * 0.5) + 1) - b

    table: dict[str, Callable[[Any, Any], Any]] = {
        "copy": lambda a, b: a.copy(), "scalar_mul": lambda a, b: a * 1.5,
        "add": xp.add, "add_row": xp.add, "add_col": xp.add,
        "add_transposed": lambda a, b: a + b.T, "pow": xp.power, "matmul": xp.matmul,
        "exp": lambda a, b: xp.exp(a), "log": lambda a, b: xp.log(a),
        "tanh": lambda a, b: xp.tanh(a), "sin": lambda a, b: xp.sin(a),
        "sigmoid": lambda a, b: sp.expit(a), "erf": lambda a, b: sp.erf(a),
        "euclidean": lambda a, b: xp.linalg.norm(a - b, axis=1),
        "cosine": lambda a, b: a @ b / (xp.linalg.norm(a, axis=1) * xp.linalg.norm(b)),
        "chain8": lambda a, b: xp.tanh(chain(a, b)),
        "chain8_arith": lambda a, b: chain(a, b) * a,
    }
    return table[op]


class Case:
    """A row's inputs a and b, uniform in [-4, 4] (from 0.1 for log and pow), and its output."""

    def __init__(self, name: str) -> None:
        op, type_name, elements = name.split("/")
        dtype: Any = {"f32": np.float32, "f64": np.float64}[type_name]
        side = math.isqrt(int(elements))
        self.op, self.reduction = op, ""
        self.axis: int | None = None
        a: tuple[int, ...] = (side, side)
        b = out = a
        if op in REDUCTIONS:
            self.reduction, axes = op.split("_")
            self.axis = AXES[axes]
            a, b = (int(elements) // 3, 3) if axes == "nx3" else a, (1,)
            out = () if self.axis is None else (a[1 - self.axis],)
        elif op in CONVS:
            channels, filters, side, k, self.stride, self.groups = CONVS[op]
            self.pad = k // 2
            a, b = (1, channels, side, side), (filters, channels // self.groups, k, k)
            out = (1, filters, side // self.stride, side // self.stride)
        elif op in ("euclidean", "cosine"):
            b = out = (side,)
        elif op in ("add_row", "add_col"):
            b = (side,) if op == "add_row" else (side, 1)
        elif op in (*UNARY, *RANDOM, "copy", "scalar_mul"):
            b = (1,)
        self.a, self.b = aligned(a, dtype, 0), aligned(b, dtype, 1)
        self.out = aligned(out, np.int64 if self.reduction == "argmax" else dtype, 2)
        rng = np.random.default_rng(1)
        for x, low in ((self.a, 0.1 if op in ("log", "pow") else -4), (self.b, -4)):
            rng.random(dtype=dtype, out=x)
            x *= 4 - low
            x += low

    def reference(self) -> Any:
        a, b = self.a.astype(np.float64), self.b.astype(np.float64)
        if self.reduction:
            return getattr(np, self.reduction)(a, axis=self.axis)
        if self.op not in CONVS:
            return formula(self.op, np, special)(a, b)
        a = np.pad(a[0], ((0, 0), (self.pad, self.pad), (self.pad, self.pad)))
        windows = np.lib.stride_tricks.sliding_window_view(a, (1, *b.shape[2:]))[:, :, :, 0]
        spec = "chwij,ocij->ohw" if self.groups == 1 else "ohwij,ocij->ohw"
        return np.einsum(spec, windows[:, ::self.stride, ::self.stride], b, optimize=True)[None]

    def is_correct(self, result: Any) -> bool:
        """Catches a wrongly written row. It is not a test of accuracy."""
        result = np.asarray(result).copy()  # A view would stop JAX from reusing the buffer.
        if self.op in RANDOM:
            error = abs(result.mean() - (0.5 if self.op == "uniform" else 0))
            return bool(result.size == self.a.size and error < 6 / math.sqrt(result.size))
        if self.a.size == SIZES[-1] and result.shape == self.a.shape:
            return True  # The same code is checked at the smaller sizes.
        want = self.reference()
        if self.reduction == "argmax":
            return np.array_equal(result, want)
        return np.allclose(result, want, rtol=1e-3, atol=1e-4 * (1 + np.abs(want).max()))
