"""Named reductions and scans, and corners of the numbered reductions, from NumPy and SciPy."""

from typing import Any, Callable

import numpy as np
from scipy import special

from cases import Cases, of

rng = np.random.default_rng(4)
cases = Cases("reductions")
x = rng.normal(size=(3, 4, 5)).round(2).astype(np.float32)
whole = rng.integers(-100, 100, size=(3, 4, 5)).astype(np.int8)
near: dict[str, Any] = {"rtol": 1e-5, "atol": 1e-6}

totals: dict[str, Callable[..., Any]] = {
    "reduce_sum": np.sum, "reduce_mean": np.mean, "reduce_prod": np.prod,
    "reduce_max": np.max, "reduce_min": np.min,
    "reduce_norm1": lambda a, **where: np.abs(a).sum(**where),
    "reduce_norm2": lambda a, **where: np.sqrt((a * a).sum(**where)),
    "reduce_variance": np.var, "reduce_stdev": np.std, "reduce_logsumexp": special.logsumexp,
}
for op, total in totals.items():
    cases.add(op, [x], total(x, axis=1), iargs=[-2], **near)
    cases.add(op, [x, of.int32([2, 0])], total(x, axis=(0, 2), keepdims=True), params=[1], **near)
cases.add("reduce_sum", [x], x.sum(keepdims=True), bargs=[True], **near)
cases.add("reduce_sum", [whole, np.int64(1)], whole.sum(axis=1, dtype=np.int8))
cases.add("reduce_prod", [whole], whole.prod(axis=0, dtype=np.int8), iargs=[0])
cases.add("reduce_min", [np.zeros((0, 2), np.int8)], of.int8([127, 127]), iargs=[0])
cases.add("reduce_stdev", [x], x.std(axis=2, ddof=1), iargs=[2], bargs=[False, True], **near)
cases.add("moments", [x], [x.mean(axis=(0, 1)), x.var(axis=(0, 1))], iargs=[0, 1], **near)
cases.add("l2_loss", [x], (x * x).sum() / 2, **near)
cases.error("reduce_sum", [x], "axis out of range", iargs=[3])
cases.error("reduce_sum", [x, of.float32([1])], "axes that are not integers")

cases.add("argmax", [x], x.argmax(axis=1, keepdims=True), iargs=[1], bargs=[True])
cases.add("argmax", [x], x.argmax(), bargs=[True])
cases.add("argmin", [whole, of.int32([1, 2])], whole.reshape(3, 20).argmin(axis=1))
cases.add("ismax", [x], x == x.max(axis=(0, 2), keepdims=True), iargs=[0, 2])
cases.add("ismax", [of.int32([1, 7, 7])], np.array([False, True, False]))
cases.add("ismax", [np.zeros((2, 0))], np.zeros((2, 0), bool), iargs=[1])
cases.error("argmax", [np.zeros((2, 0))], "no elements", iargs=[1])

for op, scan, start in (("cumsum", np.cumsum, 0), ("cumprod", np.cumprod, 1)):
    cases.add(op, [x], scan(x).reshape(x.shape), iargs=[0, 0], **near)
    cases.add(op, [whole, np.int32(1)], scan(whole, axis=1, dtype=np.int8), iargs=[0, 0])
    shifted = np.concatenate([x[1:], np.full_like(x[:1], start)])
    cases.add(op, [x], scan(shifted[::-1], axis=0)[::-1], iargs=[1, 1, 0], **near)
    together = scan(x.swapaxes(0, 1).reshape(4, 15), axis=1).reshape(4, 3, 5).swapaxes(0, 1)
    cases.add(op, [x], together, iargs=[0, 0, 2, 0, 2], **near)
    cases.add(op, [np.zeros((0, 2))], np.zeros((0, 2)), iargs=[0, 0, 1])
    cases.error(op, [x], "axis out of range", iargs=[0, 0, 3])

cases.add("reduce_same/sum", [x, of.int32([1])], x.sum(axis=1), **near)
cases.add("reduce_same/sum", [x, of.int32([])], x)
cases.add("reduce_float/norm_p", [of.float32([3e30, -4e30, 0])],
          np.float32(1e30 * (3**7 + 4**7) ** (1 / 7)), params=[7], rtol=1e-6)
cases.add("reduce_float/norm_p", [of.float32([[0, 0], [0, np.nan], [1, -np.inf]])],
          of.float32([0, np.nan, np.inf]), params=[0.5], axes=[1])
cases.error("reduce_float/norm_p", [x], "p is not positive", params=[0])
cases.add("index_reduce/arg_abs_max", [of.int8([127, -128])], np.int64(1))
cases.add("index_reduce/arg_abs_min", [of.int8([-128, 127])], np.int64(1))
cases.add("reduce_same/abs_min", [of.int8([-128, 5])], np.int8(5))
cases.error("reduce_long/count_matches", [x], "no such mode", params=[0, 0, 16])
cases.error("reduce3/dot", [x, x[:, :2]], "unequal sub-arrays", axes=[1], all_distances=True)
cases.error("reduce3/dot", [x, x.astype(np.float64)], "two types")

cases.add("argamax", [x], np.abs(x).argmax(1), iargs=[1])
cases.add("argamin", [x], np.abs(x).argmin(2, keepdims=True), iargs=[2], bargs=[True])
cases.add("argamax", [of.int8([127, -128, 5])], 1)
cases.add("zero_fraction", [of.float32([0, -0.0, np.nan, 1, 2])], 0.4, rtol=1e-15)
for order, rises, rises_strictly in ([1, 2, 3], True, True), ([1, 1, 2], True, False), \
                                    ([2, 1, 3], False, False), ([7], True, True):
    cases.add("is_non_decreasing", [of.float32(order)], rises)
    cases.add("is_strictly_increasing", [order], rises_strictly)
flags = abs(whole.astype(np.int32))
cases.add("bits_hamming_distance", [flags[0], flags[1]],
          sum(int(bits).bit_count() for bits in (flags[0] ^ flags[1]).flat))
moments = [np.float32(15), x.sum((0, 2)), (x * x).sum((0, 2))]
cases.add("sufficient_statistics", [x, [0, 2]], moments, **near)
cases.add("normalize_moments", moments, [x.mean((0, 2)) + 2, x.var((0, 2))], params=[2], **near)

# Results in range, of which a sum or a square along the way is not.
for wide, scales in (np.float32, (1e37, 1e25, 1e-25)), (np.float64, (1e307, 1e200, 1e-200)):
    for scale in scales:
        unit = np.abs(x[:2].reshape(2, 20)).astype(float) + 1
        first, second = (unit * scale).astype(wide), (unit[::-1] * scale).astype(wide)
        lengths = np.linalg.norm(unit, axis=1)
        for op, operands, answer in (
            ("reduce_float/mean", [first], unit.mean(1) * scale),
            ("reduce_float/norm2", [first], lengths * scale),
            ("summary_stats/std_dev", [first], unit.std(1, ddof=1) * scale),
            ("reduce3/euclidean_distance", [first, second],
             np.full(2, np.linalg.norm(unit[0] - unit[1])) * scale),
            ("reduce3/cosine_similarity", [first, second],
             np.full(2, unit[0] @ unit[1] / lengths.prod())),
        ):
            cases.add(op, operands, answer.astype(wide), axes=[1], rtol=1e-5)
cases.save()
