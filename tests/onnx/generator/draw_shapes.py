"""Recipes for the ops that move, pick and sort elements."""

import math

import numpy as np
from onnx import numpy_helper

from draft import Draft, code_of, ints, recipe


@recipe("Shape")
def shape(g: Draft) -> None:
    g.node(g.first(empty=0.1), start=g.maybe(g.randint(-4, 4)), end=g.maybe(g.randint(-4, 6)))


@recipe("Reshape", smooth=True)
def reshape(g: Draft) -> None:
    x = g.first(1, empty=0.05)
    sizes, cut = g.sample(x.shape, x.rank), g.randint(0, x.rank)
    sizes = sizes[:cut] + [math.prod(sizes[cut:])]
    allowzero = g.flag(0.3) if 0 not in sizes else 1
    if sizes[0] == x.shape[0] and not allowzero and g.flag():
        sizes[0] = 0
    if 0 not in x.shape and g.flag():
        sizes[-1] = -1
    g.node(x, ints(sizes), allowzero=allowzero)


@recipe("Flatten", smooth=True)
def flatten(g: Draft) -> None:
    x = g.first(1)
    g.node(x, axis=g.maybe(g.axis(x.rank) if g.flag(0.8) else x.rank))


@recipe("Squeeze Unsqueeze", smooth=True)
def unit_axes(g: Draft) -> None:
    x = g.first()
    count = g.randint(1, 2)
    axes = [g.signed(axis, x.rank + count) for axis in g.sample(range(x.rank + count), count)]
    if g.op == "Squeeze":
        axes = [g.signed(k, x.rank) for k, size in enumerate(x.shape) if size == 1 and g.flag()]
    g.node(x, ints(axes) if axes and g.opset >= 13 else None, axes=axes or None)


@recipe("Transpose", smooth=True)
def transpose(g: Draft) -> None:
    x = g.first(1)
    g.node(x, perm=g.maybe(g.sample(range(x.rank), x.rank), 0.8))


@recipe("Expand Tile", smooth=True)
def repeat(g: Draft) -> None:
    x = g.first(0, 3)
    grown = g.sizes(g.flag()) + [g.size() if size == 1 else size for size in x.shape]
    g.node(x, ints(g.each(x.rank, 0, 2) if g.op == "Tile" else g.broadcastable(grown)))


@recipe("Slice", smooth=True)
def slicing(g: Draft) -> None:
    x = g.first(1, empty=0.05)
    axes = g.axes(x.rank)
    starts, ends = ([g.choice([g.randint(-5, 5), edge, -edge]) for _ in axes]
                    for edge in (2**63 - 1, 2**31))
    if g.flag():
        starts, ends = g.each(len(axes), 0, 1), [99] * len(axes)
    if g.opset < 10:
        g.node(x, starts=starts, ends=ends, axes=axes)
    else:
        g.node(x, ints(starts), ints(ends), g.maybe(ints(axes)),
               g.maybe(ints([g.choice([-3, -1, 1, 2]) for _ in axes])))


@recipe("Split", smooth=True)
def split(g: Draft) -> None:
    x = g.first(1)
    axis = g.axis(x.rank)
    cuts = sorted(g.each(g.randint(0, 2), 0, x.shape[axis]))
    sizes = np.diff([0, *cuts, x.shape[axis]]).tolist()
    if g.flag():
        g.node(x, ints(sizes) if g.opset >= 13 else None, outputs=len(sizes), axis=axis,
               split=sizes)
    else:
        g.node(x, outputs=len(sizes), axis=axis, num_outputs=len(sizes))


@recipe("Concat", smooth=True)
def concat(g: Draft) -> None:
    x = g.first(1)
    axis = g.axis(x.rank)
    others = [[g.randint(0, 3) if k == axis % x.rank else size for k, size in enumerate(x.shape)]
              for _ in range(g.randint(0, 2))]
    g.node(x, *[g.array(x.dtype, other) for other in others], axis=axis)


@recipe("Pad", smooth=True)
def pad(g: Draft) -> None:
    x = g.first(1, 4)
    mode = g.choice(["constant", "constant", "reflect", "edge"] + ["wrap"] * (g.opset >= 19))
    axes = g.maybe(g.axes(x.rank)) if g.opset >= 18 else None
    pads = g.each(2 * len(axes or x.shape), -g.flag(0.2), 2)
    if x.rank > 2 and not axes and g.flag():
        pads[:2] = pads[x.rank:x.rank + 2] = [0, 0]
    if g.opset < 11:
        g.node(x, pads=pads, mode=mode, value=g.maybe(1.5))
    else:
        g.node(x, ints(pads), g.maybe(g.array(x.dtype, [])), axes and ints(axes), mode=mode)


@recipe("CenterCropPad", smooth=True)
def center_crop_pad(g: Draft) -> None:
    x = g.first(1, 3)
    axes = g.maybe(g.axes(x.rank))
    g.node(x, np.array(g.sizes(len(axes or x.shape)), g.type_of(1)), axes=axes)


@recipe("ConstantOfShape")
def constant_of_shape(g: Draft) -> None:
    g.node(ints(g.each(g.randint(0, 3), 0, 3)),
           value=g.maybe(numpy_helper.from_array(g.array(g.type_of(-1), [1])), 0.8))


@recipe("Range")
def progression(g: Draft) -> None:
    dtype = g.type_of()
    g.node(g.array(dtype, []), g.array(dtype, [], -9, 9), np.array(g.choice([-2, -1, 1, 3]), dtype))


@recipe("EyeLike")
def eye_like(g: Draft) -> None:
    g.node(g.first(2, 2), k=g.maybe(g.randint(-3, 3)), dtype=g.maybe(code_of(g.type_of(-1))))


@recipe("Trilu", smooth=True)
def trilu(g: Draft) -> None:
    g.node(g.first(2, empty=0.05), g.maybe(ints(g.randint(-3, 3))), upper=g.maybe(g.flag()))


@recipe("DepthToSpace SpaceToDepth")
def blocks(g: Draft) -> None:
    block, (n, c, h, w) = g.randint(1, 2 + (g.largest > 5)), g.each(4, 1, 2)
    sizes = [n, c * block**2, h, w] if g.op == "DepthToSpace" else [n, c, h * block, w * block]
    g.node(g.array(g.type_of(), sizes), blocksize=block, mode=g.maybe(g.choice(["DCR", "CRD"])))


@recipe("Gather", smooth=True)
def gather(g: Draft) -> None:
    x = g.first(1, 3)
    axis = g.axis(x.rank, 1)
    size = x.shape[axis]
    sizes = g.each(g.randint(0, 2), 1, 3)
    g.node(x, g.array(g.type_of(1), sizes, -size * (g.opset >= 11), size - 1), axis=axis)


@recipe("GatherElements ScatterElements Scatter", smooth=True)
def elements(g: Draft) -> None:
    x = g.first(1, 3)
    axis = g.axis(x.rank)
    sizes = [g.randint(1, size) for size in x.shape]
    whole = sizes[:axis % x.rank] + [x.shape[axis]] + sizes[axis % x.rank + 1:]
    distinct = np.argsort(g.numbers.random(whole), axis).take(range(sizes[axis]), axis)
    reduction = g.choice(["none", "add", "mul"] + ["max", "min"] * (g.opset >= 18))
    repeats = g.op == "GatherElements" or (g.has("reduction") and reduction != "none")
    indices = distinct // (1 + repeats) - x.shape[axis] * g.flag() * (g.opset >= 11)
    g.node(x, indices.astype(g.type_of(1)),
           None if g.op == "GatherElements" else g.array(x.dtype, sizes), axis=axis,
           reduction=reduction)


@recipe("GatherND ScatterND", smooth=True)
def coordinates(g: Draft) -> None:
    x = g.first(1)
    batch = g.randint(0, x.rank - 1) * g.has("batch_dims")
    grid = x.shape[batch:g.randint(batch + 1, x.rank)]
    count = g.randint(1, min(3, math.prod(grid)))
    leading = x.shape[:batch] + [count]
    places = [g.sample(range(math.prod(grid)), count) for _ in range(math.prod(leading[:-1]))]
    indices = np.stack(np.unravel_index(places, grid), -1) - ints(grid) * g.flag()
    updates = g.array(x.dtype, leading + x.shape[len(grid):]) if g.op == "ScatterND" else None
    g.node(x, indices.reshape(leading + [len(grid)]), updates, batch_dims=batch,
           reduction=g.choice(["none", "add", "mul"] + ["max", "min"] * (g.opset >= 18)))


@recipe("TensorScatter", smooth=True)
def tensor_scatter(g: Draft) -> None:
    x = g.first(2)
    axis, wraps = g.randint(1, x.rank - 1), g.flag()
    sizes = list(x.shape)
    sizes[axis] = g.randint(1, x.shape[axis])
    starts = g.each(x.shape[0], 0, 9 if wraps else x.shape[axis] - sizes[axis])
    g.node(x, g.array(x.dtype, sizes), g.maybe(ints(starts)), axis=g.signed(axis, x.rank),
           mode=["linear", "circular"][wraps])


@recipe("Compress")
def compress(g: Draft) -> None:
    x = g.first(1, 3)
    axis = g.maybe(g.axis(x.rank))
    most = math.prod(x.shape) if axis is None else x.shape[axis]
    g.node(x, g.array(bool, [g.randint(1, most)]), axis=axis)


@recipe("OneHot")
def one_hot(g: Draft) -> None:
    depth = g.size()
    indices = g.array(np.int64, g.sizes(g.randint(1, 2)), -depth * (g.opset >= 11), depth - 1)
    g.node(indices.astype(g.choice([np.int64, np.int32, np.float32])),
           np.array(depth, g.type_of(1)), g.array(g.type_of(2), [2]),
           axis=g.maybe(g.axis(indices.ndim + 1)))


@recipe("ReverseSequence", smooth=True)
def reverse_sequence(g: Draft) -> None:
    x, time = g.first(2), g.flag()
    g.node(x, ints(g.each(x.shape[1 - time], 1, x.shape[time])), time_axis=time,
           batch_axis=1 - time)


@recipe("TopK")
def top_k(g: Draft) -> None:
    x = g.first(1, 3)
    axis = g.axis(x.rank)
    k = g.randint(1, x.shape[axis])
    g.node(x, ints([k]) if g.opset >= 10 else None, outputs=2, k=k, axis=axis,
           largest=g.maybe(g.flag()))


@recipe("Unique")
def unique(g: Draft) -> None:
    x = g.array(np.int8, g.sizes(g.randint(1, 3)), -1, 1).astype(g.type_of())
    g.node(x, outputs=g.randint(1, 4), axis=g.maybe(g.axis(x.ndim)), sorted=g.maybe(g.flag()))


@recipe("TfIdfVectorizer")
def tf_idf(g: Draft) -> None:
    pool = [g.sample(range(3**length), g.randint(1, 3)) for length in (1, 2, 3)]
    items = [[gram // 3**k % 3 for gram in grams for k in range(length + 1)]
             for length, grams in enumerate(pool)]
    count, shortest = sum(map(len, pool)), g.randint(1, 2)
    g.node(g.array(g.type_of(), g.sizes(g.flag()) + [g.size() + 4], 0, 2),
           mode=g.choice(["TF", "IDF", "TFIDF"]), min_gram_length=shortest,
           max_gram_length=g.randint(shortest, 3), max_skip_count=g.randint(0, 2),
           ngram_counts=[0, len(items[0]), len(items[0] + items[1])], pool_int64s=sum(items, []),
           ngram_indexes=g.sample(range(count), count),
           weights=g.maybe([k / 2 for k in g.each(count, 1, 9)]))
