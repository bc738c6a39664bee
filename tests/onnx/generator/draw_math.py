"""Recipes for elementwise ops, reductions, products and transforms."""

import numpy as np

from draft import Draft, TYPES, code_of, ints, is_float, recipe


@recipe("Abs Neg Relu Sigmoid Tanh Softplus Softsign Sin Cos Atan Asinh Erf Mish HardSwish "
        "Identity", smooth=True)
@recipe("Sign Ceil Floor Round Exp Sinh Cosh Not BitwiseNot NonZero Size")
def unary(g: Draft) -> None:
    g.node(g.first(int(g.op == "NonZero"), empty=0.05))


@recipe("Sqrt Log Reciprocal Acosh")
def above_one(g: Draft) -> None:
    g.node(g.first(low=1, high=9))


@recipe("Asin Acos Atanh Tan")
def within_one(g: Draft) -> None:
    g.node(g.first(low=-0.9, high=0.9))


@recipe("IsNaN IsInf")
def special_values(g: Draft) -> None:
    x = g.numbers.choice([np.nan, np.inf, -np.inf, 0, 1], g.sizes(2)).astype(g.type_of())
    g.node(x, detect_negative=g.maybe(g.flag()), detect_positive=g.maybe(g.flag()))


@recipe("LeakyRelu Elu Selu Celu HardSigmoid Swish Gelu", smooth=True)
@recipe("ThresholdedRelu Shrink")
def activation(g: Draft) -> None:
    settings = {name: g.maybe(g.choice([0.25, 0.5, 1.5]))
                for name in ("alpha", "beta", "gamma", "lambd")}
    g.node(g.first(), bias=g.maybe(1.0), approximate=g.maybe("tanh"), **settings)


@recipe("Add Sub Mul PRelu", smooth=True)
@recipe("Div Mod Equal Greater Less GreaterOrEqual LessOrEqual And Or Xor BitwiseAnd BitwiseOr "
        "BitwiseXor BitShift")
def binary(g: Draft) -> None:
    x = g.first(low=-9, high=9, empty=0.05)
    shape, axis = g.broadcastable(x.shape), None
    if g.opset < 7:
        axis = g.randint(0, max(x.rank - 1, 0))
        shape = x.shape if g.op == "PRelu" else x.shape[axis:g.randint(axis, x.rank)]
    y = g.array(x.dtype, shape, 0, 70 if g.op == "BitShift" else 3)
    if g.op in ("Div", "Mod"):
        y = np.asarray(y + g.array(x.dtype, [], -5, -4) if x.dtype.kind != "u" and g.flag()
                       else y + 1, x.dtype)
    swaps = g.op not in ("Div", "Mod", "PRelu", "BitShift") and g.opset >= 7 and g.flag()
    g.node(*([y, x] if swaps else [x, y]), broadcast=1, axis=axis,
           fmod=int(is_float(x.dtype) or g.flag()), direction=g.choice(["LEFT", "RIGHT"]))


@recipe("Pow")
def power(g: Draft) -> None:
    x = g.first(low=0.5)
    dtype = g.type_of(1) if g.opset >= 12 else x.dtype
    shape = g.broadcastable(x.shape) if g.opset >= 7 else x.shape
    g.node(x, np.round(g.array(dtype, shape, 0, 3)).astype(dtype))


@recipe("Max Min Sum Mean", smooth=True)
def variadic(g: Draft) -> None:
    x = g.first()
    g.node(x, *[g.array(x.dtype, g.broadcastable(x.shape) if g.opset >= 8 else x.shape)
                for _ in range(g.randint(0, 3))])


@recipe("Clip", smooth=True)
def clip(g: Draft) -> None:
    x = g.first()
    if g.opset < 11:
        g.node(x, min=g.maybe(-1.0), max=g.maybe(0.5))
    else:
        g.node(x, g.maybe(g.array(x.dtype, [], -2, 1)), g.maybe(g.array(x.dtype, [], 0, 2)))


@recipe("Cast CastLike BitCast")
def cast(g: Draft) -> None:
    x = g.first(low=0, high=100)
    width = x.dtype.itemsize
    to = g.type_of(-1, lambda t: g.op != "BitCast" or (t.itemsize == width and t != bool))
    g.node(x, g.array(to, [1]) if g.op == "CastLike" else None, to=code_of(to))


@recipe("Where")
def where(g: Draft) -> None:
    shape, dtype = g.sizes(g.randint(0, 3)), g.type_of(1)
    g.node(*[g.array(t, g.broadcastable(shape)) for t in (TYPES["tensor(bool)"], dtype, dtype)])


@recipe("ReduceSum ReduceMean ReduceMax ReduceMin ReduceL1 ReduceL2 ReduceSumSquare "
        "ReduceLogSumExp", smooth=True)
@recipe("ReduceProd ReduceLogSum")
def reduce(g: Draft) -> None:
    low, high = {"ReduceLogSum": (1, 3), "ReduceProd": (-1.25, 1.25)}.get(g.op, (-3, 3))
    x = g.first(low=low, high=high, empty=0.05 * (g.op in ("ReduceSum", "ReduceProd", "ReduceL1")),
                dtype=g.type_of(0, is_float) if "Log" in g.op else None)
    axes = g.maybe(g.axes(x.rank), 0.8) if x.rank else None
    g.node(x, None if g.has("axes") or not axes else ints(axes), axes=axes,
           keepdims=g.maybe(g.flag()), noop_with_empty_axes=g.maybe(g.flag()))


@recipe("ArgMax ArgMin")
def arg_extreme(g: Draft) -> None:
    x = g.first(1)
    g.node(x, axis=g.maybe(g.axis(x.rank)), keepdims=g.maybe(g.flag()),
           select_last_index=g.maybe(g.flag()))


@recipe("CumSum", smooth=True)
@recipe("CumProd")
def scan(g: Draft) -> None:
    x = g.first(1, low=-1.25, high=1.25)
    g.node(x, np.array(g.axis(x.rank), g.type_of(1)), exclusive=g.maybe(g.flag()),
           reverse=g.maybe(g.flag()))


@recipe("MatMul", smooth=True)
def matmul(g: Draft) -> None:
    x = g.first(1, empty=0.05)
    batch = g.broadcastable(x.shape[:-2])
    g.node(x, g.array(x.dtype, x.shape[-1:] if g.flag(0.15) else batch + [x.shape[-1], g.size()]))


@recipe("Gemm", smooth=True)
def gemm(g: Draft) -> None:
    x, n, turn_a, turn_b = g.first(2, 2), g.size(), g.flag(), g.flag()
    m, k = x.shape[::-1] if turn_a else x.shape
    c = g.array(x.dtype, g.broadcastable([m, n])) if g.opset < 11 or g.flag() else None
    g.node(x, g.array(x.dtype, [n, k] if turn_b else [k, n]), c, transA=turn_a, transB=turn_b,
           alpha=g.maybe(2.0), beta=g.maybe(g.choice([0.0, 3.0])), broadcast=1)


@recipe("Einsum")
def einsum(g: Draft) -> None:
    sizes = dict(zip("abcXY", g.each(5, 1, 4)))
    hidden = g.sizes(g.randint(1, 2)) if g.flag(0.3) else []
    dots = "..." * bool(hidden)
    terms = [g.choices(list(sizes), k=g.randint(1, 3)) for _ in range(g.randint(1, 3))]
    used = sorted({letter for term in terms for letter in term})
    equation = ",".join(dots + "".join(term) for term in terms)
    if g.flag(0.8):
        equation += " -> " + "".join(g.sample(used, g.randint(0, len(used)))) + dots
    dtype = g.type_of()
    g.node(*[g.array(dtype, hidden + [sizes[letter] for letter in term]) for term in terms],
           equation=equation)


@recipe("Det")
def determinant(g: Draft) -> None:
    g.node(g.array(g.type_of(), g.sizes(g.randint(0, 2)) + [g.randint(1, 4)] * 2))


@recipe("DFT")
def dft(g: Draft) -> None:
    inverse, onesided = g.flag(), g.flag()
    shape = g.sizes(g.randint(2, 3)) + [(2 if inverse else 1) if onesided else g.randint(1, 2)]
    axis = g.randint(1, len(shape) - 2)
    shape[axis] = g.randint(2, g.largest + 4)
    length = g.maybe(ints(g.choice([1, 37, g.randint(2, g.largest + 4)])), 0.4)
    g.node(g.array(g.type_of(), shape), length, ints(axis) if g.opset >= 20 else None, axis=axis,
           inverse=inverse, onesided=onesided)


@recipe("STFT")
def stft(g: Draft) -> None:
    dtype, frame, onesided = g.type_of(), g.randint(2, g.largest), g.flag()
    x = g.array(dtype, [g.randint(1, 2), frame + g.size(), 1 if onesided else g.randint(1, 2)])
    window = g.maybe(g.array(dtype, [frame]))
    g.node(x, ints(g.size()), window, ints(frame) if window is None or g.flag() else None,
           onesided=onesided)


@recipe("HannWindow HammingWindow BlackmanWindow")
def window(g: Draft) -> None:
    g.node(np.array(g.size() + 1, g.type_of()), periodic=g.maybe(g.flag()),
           output_datatype=g.maybe(code_of(g.type_of(-1, is_float))))


@recipe("MelWeightMatrix")
def mel(g: Draft) -> None:
    g.node(ints(g.size()), ints(g.randint(8, 6 * g.largest)), ints(16000),
           np.float32(g.randint(0, 300)), np.float32(g.randint(3000, 8000)))


@recipe("QuantizeLinear DequantizeLinear")
def quantise(g: Draft) -> None:
    up = g.op == "DequantizeLinear"
    whole = g.type_of(0 if up else 2)
    real = g.type_of(1, is_float) if g.opset >= 19 else np.dtype("float32")
    x = g.first(1, low=-100, high=100, dtype=whole if up else real)
    axis, block = g.axis(x.rank), g.randint(2, 3) * g.flag(0.3) * g.has("block_size")
    shape = [x.shape[axis]] * g.flag() * g.has("axis")
    if block:
        shape = list(x.shape)
        shape[axis] = -(-shape[axis] // block)
    scale = np.asarray(2.0 ** g.array(np.int8, shape, -3, 1), real)
    g.node(x, scale, None if whole == np.int32 else g.maybe(g.array(whole, shape, -9, 99), 0.8),
           axis=axis, block_size=block)


@recipe("DynamicQuantizeLinear")
def dynamic_quantise(g: Draft) -> None:
    g.node(g.first(1, low=g.choice([-3, 1])), outputs=3)


@recipe("MatMulInteger QLinearMatMul")
def integer_product(g: Draft) -> None:
    k, n, types = g.size(), g.size(), [g.choice([np.uint8, np.int8]) for _ in "ab"]
    a = g.array(types[0], g.sizes(g.randint(1, 2)) + [k], -100, 100)
    b, columns = g.array(types[1], [k, n], -100, 100), [n] * g.flag()
    a_zero, b_zero = g.array(types[0], [], -9, 9), g.array(types[1], columns, -9, 9)
    if g.op == "MatMulInteger":
        g.node(a, b, g.maybe(a_zero), g.maybe(b_zero))
    else:
        g.node(a, np.float32(0.0312), a_zero, b, g.array(np.float32, columns, 0.1, 0.3), b_zero,
               np.float32(0.713), g.array(types[0], [], 0, 60))
