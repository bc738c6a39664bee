"""Random ops with optional inputs or extreme arguments, from the generator's formula and SciPy."""

from typing import Any

import numpy as np
from scipy import stats

from cases import Cases

SEED = 12345
N = 37


def draw(index: int) -> float:
    node, k = SEED ^ 0xFFFFFFFFDEADBEEF, index + 2
    a = SEED | k * (node + 24243287) % 2**64
    b = node ^ k * (a + 723829) % 2**64
    mixed = (a ^ b) * 0x9E3779BB % 2**32
    return float((mixed << 5 | mixed >> 27) * 5 % 2**32 // 512 / 2**23)


def draws(indices: Any) -> Any:
    return np.vectorize(lambda index: draw(int(index)))(indices)


cases = Cases("draws")
u = draws(np.arange(N))
fill: dict[str, Any] = {"shape": [N], "dtype": "float64", "seed": SEED}
x = np.linspace(0, 1, N).round(3)

radius, turns = (1e-5 + draws(np.arange(N + 1)) * (1 - 1e-5)).reshape(2, -1)
pairs = np.sqrt(-2 * np.log(radius)) * np.exp(2j * np.pi * turns)
normal = np.concatenate([pairs.real, pairs.imag])[:N]
cases.add("random/gaussian", [x], normal * 2 + x, params=[9, 2], seed=SEED, atol=1e-13)
cases.add("random/gaussian", [], normal.astype(np.float32), shape=[N], seed=SEED, atol=3e-6)
cases.add("random/log_normal", [x], np.exp(normal + x), seed=SEED, rtol=1e-13)
cases.add("random/bernoulli", [x], 1.0 * (u <= x), seed=SEED)
cases.add("random/uniform", [], u.astype(np.float16), **{**fill, "dtype": "float16"})
cases.add("random/linspace", [], 3 + 0.5 * np.arange(N), params=[3, 0, 0.5], **fill)

trials = draws(np.outer(np.arange(1, N + 1), np.arange(1, 5)))
chances = np.array([0.1, 0.9, 0.5, 0.3])
cases.add("random/binomial", [chances], 1.0 * (trials < chances).sum(1), params=[4], **fill)
cases.add("random/binomial_ex", [x], 1.0 * (trials < x[:, None]).sum(1), params=[4], **fill)
cases.add("random/choice", [[5.0, 6, 7], [0.3, -0.2, 0.1]], np.where(u <= 0.3, 5.0, 7), **fill)
for rate in (0, 1e-3, 1000, 1e9):
    cases.add("random/poisson", [], stats.poisson.ppf(u, rate), params=[rate], **fill)
for shape in (1e-3, 0.2, 1, 19, 300, 1e7, 1e15):
    cases.add("random/gamma", [], stats.gamma.ppf(u, shape) / 2, params=[shape, 2],
              rtol=1e-10, atol=1e-300, **fill)

cases.error("random/uniform", [], "no shape")
cases.error("random/uniform", [], "not a float type", shape=[2], dtype="int32")
cases.error("random/dropout", [], "no input", shape=[2])
cases.error("random/dropout", [x], "an input of another size", shape=[2])
cases.error("random/choice", [x, chances], "more values than probabilities")
cases.error("random/binomial", [chances], "too few probabilities", params=[5], **fill)
cases.error("random/binomial", [], "too many trials", params=[1e12], **fill)
cases.error("random/poisson", [], "lambda too large", params=[1e300], **fill)
cases.error("random/gamma", [], "a negative shape", params=[-1], **fill)

named: dict[str, Any] = {"dtype": "float64", "seed": SEED, "rtol": 1e-10}
cases.add("randomuniform", [[N]], 2 + 3 * u, params=[2, 5], iargs=[6], seed=SEED, rtol=1e-13)
cases.add("randomuniform", [[N], -4, 4], np.floor(8 * u - 4).astype(np.int32), iargs=[9], seed=SEED)
cases.add("randomuniform", [[N], 2**60, 2**60 + 100], 2**60 + (100 * u).astype(np.int64),
          iargs=[10], seed=SEED)
cases.add("randomuniform", [[N]], (6e38 * u - 3e38).astype(np.float32), params=[-3e38, 3e38],
          seed=SEED, atol=1e32)
cases.add("randomnormal", [[N]], 2 * normal + 9, params=[9, 2], **named)
cases.add("random_exponential", [[N]], stats.expon.isf(u) / 4, params=[4], **named)
cases.add("random_bernoulli", [[N]], 1.0 * (u <= 0.3), params=[0.3], **named)
grid = u[:36].reshape(12, 3)
cases.add("random_gamma", [[12], [0.1, 1, 50], 2.0], stats.gamma.ppf(grid, [0.1, 1, 50]) / 2,
          **named)
cases.add("random_poisson", [[12], [0.5, 40, 1e6]], stats.poisson.ppf(grid, [0.5, 40, 1e6]),
          **named)
rows = np.tile([1, 2, 3], (4, 1))
cases.add("random_shuffle", [rows], rows, seed=SEED, name="rows stay whole")
cases.add("random_crop", [rows, [2, 3]], rows[:2], seed=SEED)
cases.error("random_crop", [rows, [2, 4]], "too wide")
cases.error("random_gamma", [[2], -1.0], "a negative shape")
cases.error("random_poisson", [[2], -1.0], "a negative mean")
cases.error("randomnormal", [[-2]], "a negative size")
cases.save()
