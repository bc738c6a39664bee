"""The aggregates, worked out step by step. Each case wants all of its inputs, as updated."""

import itertools
from typing import Any

import numpy as np

from cases import Cases

rng = np.random.default_rng(5)
cases = Cases("aggregates")
near: dict[str, Any] = {"rtol": 1e-9, "atol": 1e-12}
TABLE = (1 / (1 + np.exp(-np.linspace(-6, 6, 24, endpoint=False)))).round(3)
ALPHA, SEED = 0.25, 77


def noise(*shape: int) -> Any:
    return rng.normal(size=shape).round(2)


def step(h: Any, w: Any, e: Any, target: float, sampled: bool, frozen: int) -> None:
    d = h @ w
    if -6 <= d < 6 or sampled:
        f = TABLE[int((d + 6) * len(TABLE) / 12)] if abs(d) < 6 else float(d > 0)
        e += (target - f) * ALPHA * w
        w += (target - f) * ALPHA * h * (not frozen)


def one_round(h: Any, model: list[Any], frozen: int) -> Any:
    """Two tree steps, then word 2 against six samples from a vocabulary of 5."""
    _, syn1, _, syn1neg, neg_table, _ = model
    e = np.zeros(3)
    for point, code in ((3, 1), (0, 0)):
        step(h, syn1[point], e, 1 - code, False, frozen)
    step(h, syn1neg[2], e, 1, True, frozen)
    r = SEED
    for _ in range(6):
        r = (25214903917 * r + 11) % 2**64
        other = int(neg_table[r // 65536 % 4])
        other = other if 0 < other < 5 else 1 + r % 4
        if other != 2:
            step(h, syn1neg[other], e, 0, True, frozen)
    return e


x, y, z = noise(2, 4), noise(7), noise(2)
cases.add("aggregate/dot", [x, y, z], [x, y, [x.ravel()[:6] @ y[:6], z[1]]], iargs=[6], **near)
for dtype, rtol in ((np.float64, 1e-12), (np.float16, 1e-3)):
    a, b = y.astype(dtype), x.astype(dtype)
    moved = b + np.append(2 * a[:5], [0, 0, 0]).reshape(2, 4)
    cases.add("aggregate/axpy", [a, b], [a, moved.astype(dtype)], iargs=[5], params=[2], rtol=rtol)
cases.error("aggregate/dot", [x, y, z], "n beyond y", iargs=[8])
cases.error("aggregate/axpy", [x, y], "a negative n", iargs=[-1])
cases.error("aggregate/axpy", [x, y.astype(np.float32)], "two types", iargs=[1])

for flags in map("".join, itertools.product("NT", "nc", "CF")):
    a, b, c = noise(4, 4), noise(4, 4), noise(4, 4)
    want = c.copy()
    left, right, target = (m if flags[2] == "C" else m.T for m in (a, b, want))
    left, right = left.T if flags[0] == "T" else left, right.T if flags[1] == "c" else right
    target[:2, :3] = 2 * left[:2, :4] @ right[:4, :3] + 0.5 * target[:2, :3]
    cases.add("aggregate/gemm", [a, b, c], [a, b, want], params=[2, 0.5],
              iargs=[2, 3, 4, 4, 4, 4, *flags.encode()], **near)
square = [4, 4, 4, 4, 4, 4, *b"NNC"]
cases.add("aggregate/gemm", [a, b, c * np.nan], [a, b, a @ b], iargs=square, **near)
cases.error("aggregate/gemm", [a, b, c], "lda too small", iargs=[4, 4, 4, 3, *square[4:]])
cases.error("aggregate/gemm", [a, b, c[:3]], "C too small", iargs=square)

for frozen, scale in ((0, 1), (1, 1), (0, 100)):
    h, w, e = noise(3) * scale, noise(3), noise(3)
    w_after, e_after = w.copy(), e.copy()
    step(h, w_after, e_after, 0, False, frozen)
    cases.add("aggregate/hierarchic_softmax", [h, w, TABLE, e], [h, w_after, TABLE, e_after],
              iargs=[3, 24, 1, frozen], params=[ALPHA], **near)

before = [noise(5, 3) * 2, noise(4, 3), TABLE, noise(5, 3) * 3, np.array([1.0, 0, 2, 9]), noise(3)]
shared, lists = [3, 2, 6, 24, 5, 2, 4], [3, 0, 1, 0]
for frozen in (0, 1):
    model = [tensor.copy() for tensor in before]
    h = model[5] if frozen else model[0][4]
    h += one_round(h, model, frozen)
    cases.add("aggregate/skip_gram", before, model, iargs=[4, *shared, frozen, *lists],
              params=[ALPHA, SEED], **near)
for frozen, train_words in ((0, 1), (0, 0), (1, 1)):
    model = [tensor.copy() for tensor in before]
    context = [model[0][row] for row in (1, 4, 1, 0)]
    e = one_round(np.mean(context + [model[5]] * frozen, axis=0), model, frozen)
    for row in [model[5]] if frozen else context if train_words else context[-2:]:
        row += e
    cases.add("aggregate/cbow", before, model, params=[ALPHA, SEED],
              iargs=[*shared, 4, 0, 2, train_words, frozen, 1, 4, 1, 0, *lists], **near)

for why, position, value in (("row past syn0", 0, 5), ("table too short", 4, 25),
                             ("vocabulary past syn1neg", 5, 6), ("word past vocabulary", 6, 5),
                             ("neg_table too short", 7, 5), ("point past syn1", 9, 4),
                             ("lists too short", 2, 3), ("endless sampling", 3, 2**40)):
    iargs = [4, *shared, 0, *lists]
    iargs[position] = value
    cases.error("aggregate/skip_gram", before, why, iargs=iargs)
cases.error("aggregate/cbow", before, "negative row", iargs=[*shared, 1, 0, 0, 1, 0, -1, *lists])
cases.save()
