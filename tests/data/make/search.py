"""Cases for the search plugin, with answers from NumPy."""

from typing import Any

import numpy as np

from cases import Cases

cases = Cases("search")
add, error = cases.add, cases.error
random = np.random.default_rng(2)
odd = np.array([1, np.nan, -np.inf, -0.0, np.inf, 0.0, np.nan, -1, 1], np.float32)


def ints(values: Any) -> Any:
    return np.array(values, np.int64)


def top_k(x: Any, k: int) -> None:
    """Among equals the earlier comes first, and NaN is largest."""
    order = (x.shape[-1] - 1 - np.argsort(x[..., ::-1], kind="stable"))[..., ::-1][..., :k]
    add("top_k", [x], [np.take_along_axis(x, order, -1), order], iargs=[1, k])


def ranking() -> None:
    long = random.integers(-40, 40, (2, 150))
    top_k(long.astype(np.float32), 5)
    top_k(np.sort(long[0]).astype(np.int8), 3)
    top_k(np.where(long[0] > 35, np.nan, long[0]), 2)
    top_k(np.array([2**63, 1, 2**64 - 1, 2**64 - 2], np.uint64), 3)
    for k in 0, 4, 9:
        top_k(odd, k)
    x = long[:, :7]
    add("top_k", [x, ints(1)], [x.max(1, keepdims=True), x.argmax(1)[:, None]], iargs=[3])
    error("top_k", [x], "k is too large", iargs=[8])
    add("nth_element", [x, ints(2)], np.sort(x)[:, 2])
    add("nth_element", [x, ints(2)], np.sort(x)[:, -3], iargs=[1])
    add("nth_element", [odd, ints(6)], np.sort(odd)[6])
    error("nth_element", [x, ints(7)], "n is too large")
    scores = np.array([[1, 3, 2], [1, 3, 2], [5, 5, 5], [9, np.nan, 0], [1, 2, 3]], np.float32)
    add("in_top_k", [scores, ints([2, 0, 2, 0, 3]), ints(2)], np.array([1, 0, 1, 0, 0], bool))
    error("in_top_k", [scores, ints([0])], "too few targets", iargs=[1])


def sets() -> None:
    x = random.integers(-4, 4, 20).astype(np.int16)
    seen = list(dict.fromkeys(x))
    values, labels = np.array(seen), ints([seen.index(value) for value in x])
    add("unique", [x], [values, labels])
    add("unique_with_counts", [x], [values, labels, np.bincount(labels)])
    add("unique", [odd], [odd[[0, 1, 2, 3, 4, 6, 7]], ints([0, 1, 2, 3, 4, 3, 5, 6, 0])])
    add("unique", [x[:0]], [x[:0], ints([])])
    pairs: list[Any] = [(x, x[:3]), (odd, odd[[1, 5, 8]]), (x, x), (x, np.array([0.5, 1]))]
    for left, right in pairs:
        kept = np.flatnonzero(~np.isin(left, right))
        add("listdiff", [left, right], [left[kept], kept])


def counting() -> None:
    x = random.integers(0, 8, 20)
    add("bincount", [x, ints(5), ints([])], np.bincount(x)[:5])
    add("bincount", [x, ints(9), x / 4], np.bincount(x, x / 4, 9))
    error("bincount", [-x, ints(5)], "a negative value")
    values = np.array([-np.inf, -1, 0, 0.9, 1, 2.5, 4.99, 5, 1e30], np.float32)
    counts = np.histogram(values.clip(0, 5), 5, (0, 5))[0]
    add("histogram_fixed_width", [values, ints([0, 5]), ints(5)], counts)
    error("histogram_fixed_width", [values, ints([5, 5])], "the range is empty")
    error("histogram_fixed_width", [odd, ints([0, 5])], "NaN")
    for width, dtype in (8, "float16"), (10, "int8"):
        data = x[:2 * width].reshape(2, width).astype(dtype)
        add("compare_and_bitpack", [data, np.array(3, dtype)], np.packbits(data > 3, -1))
    add("compare_and_bitpack", [x[:8] > 3, np.True_], np.packbits(x[:8] > 3))


def confusion() -> None:
    labels, predictions = random.integers(0, 3, (2, 20))
    weights = random.integers(1, 9, 20)
    table: Any = np.histogram2d(labels, predictions, (range(5), range(5)))[0]
    add("confusion_matrix", [labels, predictions], ints(table[:3, :3]))
    add("confusion_matrix", [labels, predictions], ints(table), iargs=[4])
    table = np.histogram2d(labels, predictions, (range(4), range(4)), weights=weights)[0]
    add("confusion_matrix", [labels, predictions, weights], ints(table))
    error("confusion_matrix", [labels, predictions], "too few classes", iargs=[2])
    error("confusion_matrix", [labels, predictions[1:]], "two lengths")


for topic in ranking, sets, counting, confusion:
    topic()
cases.save()
