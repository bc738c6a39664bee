"""Cases for the indexing plugin, with answers from NumPy."""

from typing import Any

import numpy as np

from cases import Cases, of

cases = Cases("indexing")
add, error = cases.add, cases.error
random = np.random.default_rng(1)


def draw(*shape: int, dtype: Any = np.float32) -> Any:
    """Small whole numbers other than 0, with which sums and products are exact."""
    return (random.integers(1, 10, shape) * random.choice([-1, 1], shape)).astype(dtype)


def ints(values: Any) -> Any:
    return np.array(values, np.int32)


t = draw(3, 4, 2)


def gathering() -> None:
    indices = ints([[1, -1], [0, 1]])
    for axis, dtype in (0, np.float64), (1, np.float16), (-1, np.int8), (1, np.uint32):
        x = draw(2, 3, 3, dtype=dtype)
        add("gather", [x, indices], x.take(indices, axis), iargs=[axis])
    add("gather", [t, np.int64(-4), ints(1)], t[:, 0], iargs=[0])
    add("gather", [t], t[:, 3], iargs=[1, 3])
    add("gather", [t], t[[2, 0]], iargs=[0, 2, 0])
    add("gather", [t, ints([])], t[:0])
    add("embedding_lookup", [t, indices], t[indices], iargs=[0])
    for bad in ints([0, 3]), ints(-4), np.uint64(2**64 - 1), np.int64(2**32), np.float32(1):
        error("gather", [t, bad], "not an index below 3")
    error("gather", [t[:0], ints([0])], "there are no rows")
    for depth in range(4):
        at = random.integers(0, 2, (2, 3, depth))
        want = [t[tuple(place)] for row in at for place in row]
        add("gather_nd", [t, at], np.reshape(want, (2, 3, *t.shape[depth:])))
    for bad in [0, 4], [-1, 0], [0, 0, 0, 0]:
        error("gather_nd", [t, ints([bad])], "not coordinates of x")
    for time, batch, lengths in (1, 0, [4, 0, 3]), (0, 2, [2, 3]), (2, 0, [2, 1, 2]):
        flipped = t.copy()
        for example, length in zip(np.moveaxis(flipped, (batch, time), (0, 1)), lengths):
            example[:length] = example[:length][::-1].copy()
        add("reverse_sequence", [t, ints(lengths)], flipped, iargs=[time, batch])
    error("reverse_sequence", [t, ints([1, 5, 1])], "longer than the axis", iargs=[1])
    labels = random.choice([0, 2], (3, 4))
    add("dynamic_partition", [t, labels], [t[labels == k] for k in range(3)], iargs=[3])
    error("dynamic_partition", [t, labels], "no such part", iargs=[2])
    error("dynamic_partition", [t, labels], "too many parts", iargs=[1 << 40])
    add("invert_permutation", [ints([2, 0, 3, 1])], np.argsort([2, 0, 3, 1]))
    for bad in [0, 0], [0, 2]:
        error("invert_permutation", [ints(bad)], "not a permutation")


def scattered(x: Any, places: Any, updates: Any, combine: Any) -> Any:
    result = x.copy()
    for place, update in zip(places, updates):
        result[place] = combine(result[place], update)
    return result


def scattering() -> None:
    rules: dict[str, Any] = {
        "update": lambda old, new: new,
        "add": np.add,
        "sub": np.subtract,
        "mul": np.multiply,
        "div": lambda old, new: old / new,
        "max": np.maximum,
        "min": np.minimum,
    }
    rows, places = ints([2, 0, 2]), ints([[2, 1], [0, 3], [2, 1]])
    for name, rule in rules.items():
        for dtype in np.float32, np.int8:
            x, updates = draw(4, 3, dtype=dtype), draw(3, 3, dtype=dtype)
            add(f"scatter_{name}", [x, rows, updates], scattered(x, rows, updates, rule))
    for name in "update", "add", "sub":
        updates = draw(3, 2)
        want = scattered(t, map(tuple, places), updates, rules[name])
        add(f"scatter_nd_{name}", [t, places, updates], want)
    add("scatter_upd", [t, ints(1), t[0]], t[[0, 0, 2]])
    add("scatter_add", [t, rows, np.float32(1)], scattered(t, rows, [1] * 3, np.add))
    add("scatter_max", [t, ints([]), draw(0)], t)
    big = np.array([2**64 - 1, 1], np.uint64)
    add("scatter_max", [big, ints([0, 1]), big[::-1]], big[[0, 0]])
    updates = draw(3, 2)
    want = scattered(0 * t, map(tuple, places), updates, np.add)
    add("scatter_nd", [places, updates, ints(t.shape)], want)
    error("scatter_nd", [places, updates, ints([2, 4, 2])], "an index is out of range")
    error("scatter_upd", [t, ints([-1]), t[:1]], "a negative index")
    error("scatter_add", [t, rows, t[:2]], "too few updates")
    error("scatter_div", [rows, ints([0]), ints([0])], "integer division by zero")
    pieces = [ints([[4], [0]]), ints(4), draw(2, 1, 2), draw(2)]
    stitched = np.zeros((5, 2), np.float32)
    stitched[0], stitched[4] = pieces[2][1, 0], pieces[3]
    add("dynamic_stitch", pieces, stitched, iargs=[2])
    error("dynamic_stitch", [ints([-1]), draw(1)], "a negative index", iargs=[1])
    error("dynamic_stitch", [ints(0), ints(1), draw(2), draw(3)], "the rows differ", iargs=[2])


def segments() -> None:
    ordered, mixed = ints([0, 0, 2, 3, 3]), ints([3, -1, 0, 3, 0])
    rules: dict[str, Any] = {
        "sum": np.sum, "prod": np.prod, "mean": np.mean, "max": np.max, "min": np.min,
    }
    ranges: list[Any] = [np.finfo(np.float32), np.iinfo(np.int16)]
    for limits in ranges:
        x = draw(5, 2, dtype=limits.dtype)

        def reduced(ids: Any, count: int, rule: Any, missing: Any) -> Any:
            parts = [rule(x[ids == k], 0) if k in ids else [missing] * 2 for k in range(count)]
            return np.array(parts).astype(x.dtype)

        for name, rule in rules.items():
            neutral = int(name == "prod")
            add(f"segment_{name}", [x, ordered], reduced(ordered, 4, rule, neutral))
            missing = {"max": limits.min, "min": limits.max}.get(name, neutral)
            add(f"unsorted_segment_{name}", [x, mixed, ints(5)], reduced(mixed, 5, rule, missing),
                iargs=[0])
    add("unsorted_segment_sum", [t, np.ones((3, 4), int)], np.stack([0 * t[0, 0], t.sum((0, 1))]),
        iargs=[2])
    # In float32, each 1 would be lost.
    drifting = np.array([2**24, 1, 1, 1, 1], np.float32)
    add("segment_sum", [drifting, 0 * ordered], np.array([2**24 + 4], np.float32))
    add("segment_max", [draw(0, 2), ints([])], draw(0, 2))
    error("segment_sum", [drifting, ordered[::-1]], "not sorted")
    error("segment_sum", [t, ordered], "more ids than rows")
    error("unsorted_segment_sum", [drifting, mixed, ints(3)], "an id is too large")


def masking() -> None:
    mask = draw(3, 4, 2) > 0
    for dtype in np.float16, np.float64, np.uint8, np.int64, np.uint64:
        x, y = draw(2, 3, dtype=dtype), draw(2, 3, dtype=dtype)
        add("select", [mask[:, 0].T, x, y], np.where(mask[:, 0].T, x, y))
    square, chosen = draw(3, 3), np.array([True, False, True])
    add("Where", [chosen, square, -square], np.where(chosen[:, None], square, -square))
    add("select", [mask, t, of.float32(np.nan)], np.where(mask, t, of.float32(np.nan)))
    error("select", [mask, square, square], "the shapes do not match")
    for condition in mask, np.array([0, np.nan, -0.0, 2]), np.True_, mask[:0], mask & ~mask:
        add("Where", [condition], np.argwhere(condition))
    indices = ints([[2, -1], [0, 3]])
    hot = indices[..., None] == np.arange(3)
    add("onehot", [indices], hot.astype(np.float32), iargs=[-1, 3])
    add("onehot", [indices, ints(3), np.int8(5), np.int8(-2)],
        np.where(np.moveaxis(hot, 2, 1), 5, -2).astype(np.int8), iargs=[1])
    error("onehot", [indices], "a negative depth", iargs=[-1, -3])
    add("sequence_mask", [indices], np.arange(3) < indices[..., None], iargs=[2])
    add("sequence_mask", [indices, ints(5)], np.arange(5) < indices[..., None])


def selections() -> None:
    mask = t > 0
    add("where_np", [mask], list(np.nonzero(mask)))
    replaced = t.copy()
    np.place(replaced, mask, 10 * t)
    add("where_np", [mask, t, 10 * t], replaced)
    add("where_np", [mask, t, np.float32(0)], np.minimum(t, 0))
    error("where_np", [mask, t, t[0, 0]], "too few replacements")
    add("choose", [t], [t[t > 2], (t > 2).sum()], iargs=[3], params=[2])
    add("choose", [t, t[::-1]], [t[t < t[::-1]], (t < t[::-1]).sum()], iargs=[2])
    coordinates = np.argwhere(mask)
    add("compat_sparse_to_dense", [coordinates, t.shape, t[mask]], np.maximum(t, 0))
    add("compat_sparse_to_dense", [coordinates, t.shape, t[mask], np.float32(-1)],
        np.maximum(t, -1))
    error("compat_sparse_to_dense", [coordinates, (2, 4, 2), t[mask]], "outside the shape")
    for dtype, start in ("int64", 17 * 10**17), ("int64", -17 * 10**17), ("uint64", 2**64 - 99):
        times = np.array([start + 2 * k for k in range(6)], dtype)
        add("segment_mean", [times, ints([1] * 6)], np.array([0, start + 5], dtype))
    add("unsorted_segment_sqrt_n", [t, ints([2, 0, 2])],
        np.stack([t[1], 0 * t[1], (t[0] + t[2]) / np.float32(2**0.5)]), iargs=[3], rtol=1e-6)


for topic in gathering, scattering, segments, masking, selections:
    topic()
cases.save()
