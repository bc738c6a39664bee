"""Cases for the shape plugin, with answers from NumPy."""

from typing import Any

import numpy as np

from cases import Cases, of

cases = Cases("shape")
add, error = cases.add, cases.error
HUGE = 1 << 40
LOWEST, HIGHEST = -(1 << 63), (1 << 63) - 1


def count(*shape: int, dtype: Any = np.float32) -> Any:
    """1, 2, 3, ... in a shape, so that every element can be told apart."""
    return np.arange(1, 1 + int(np.prod(shape))).astype(dtype).reshape(shape)


def ints(values: Any) -> Any:
    return np.array(values, np.int64)


v, m, t = count(5), count(2, 3), count(2, 3, 4)
empty = count(2, 0, 3)


def passing() -> None:
    add("custom/identity", [m], m)
    add("stop_gradient", [m], m)
    add("identity_n", [m, ints(3)], [m, ints(3)])
    add("noop", [], np.False_)
    text = np.frombuffer(b"too\nbig", np.uint8)
    add("Assert", [np.True_, text, m], np.False_)
    error("Assert", [np.array([True, False]), text, m], "one element is false")
    add("check_numerics", [m, text], m)
    for bad in np.nan, -np.inf:
        error("check_numerics", [np.array([1, bad], np.float16), text], "not finite")
    mixed = np.array([-1.9, 0, 0.5, 300], np.float32)
    add("cast", [mixed], mixed.astype(np.int32), iargs=[9])
    add("cast", [mixed], mixed.astype(bool), dtype="bool")
    error("cast", [mixed], "no such type", iargs=[(1 << 32) + 9])
    error("cast", [mixed], "no type given")
    add("bitcast", [m], m.view(np.int32), iargs=[9])
    add("bitcast", [m], m[..., None].view(np.uint8), iargs=[11])
    halves = count(3, 4, dtype=np.int16)
    add("bitcast", [halves], halves.view(np.int64)[:, 0], iargs=[10])
    add("bitcast", [empty], np.zeros((2, 0, 3, 2), np.int16), iargs=[8])
    error("bitcast", [halves], "the last axis must be 2", iargs=[9])
    error("bitcast", [text], "bytes are not valid bools", iargs=[1])


def reshaping() -> None:
    add("shape_of", [empty], ints(empty.shape))
    add("shapes_of", [m, ints(1)], [ints([2, 3]), ints([])])
    add("rank", [t], ints(3))
    add("size", [t], ints(24))
    add("size_at", [t], ints(4), iargs=[-1])
    error("size_at", [t], "no such axis", iargs=[3])
    add("broadcast_dynamic_shape", [ints([4, 1, 3]), ints([0, 1])], ints([4, 0, 3]))
    error("broadcast_dynamic_shape", [ints([2]), ints([3])], "they do not broadcast")
    add("reshape", [t, ints([-1, 6])], t.reshape(-1, 6), iargs=[-99])
    add("reshape", [t], t.reshape(4, 6), iargs=[-102, 4, -1])
    add("reshape", [count(1, 1), ints([])], count())
    add("reshape", [empty], count(0, 6), iargs=[0, -1])
    add("reshape", [empty], count(0, 5), iargs=[-1, 5])
    for sizes in [-1, -1], [5, -1], [-2, -12], [HUGE, HUGE], [0, -1], [24] + [1] * 32:
        error("reshape", [t], "no such shape of 24 elements", iargs=sizes)
    error("reshape", [t, np.array([24.0])], "sizes are integers")
    add("permute", [t], t.transpose(2, 0, 1), iargs=[-1, 0, 1])
    add("transpose", [t, ints([1, 0, 2])], t.transpose(1, 0, 2), iargs=[0, 1, 2])
    add("transpose", [t], t.T)
    error("permute", [t], "an axis repeats", iargs=[0, 1, 1])
    add("expand_dims", [m], m[..., None], iargs=[-1])
    add("expand_dims", [m, ints(1)], m[:, None])
    error("expand_dims", [m], "no such axis", iargs=[3])
    add("squeeze", [count(1, 2, 1, 3)], m)
    add("squeeze", [count(1, 2, 1, 3)], m[None], iargs=[-2, 1])
    error("squeeze", [m], "no such axis", iargs=[2])
    for axis, rows in (0, 1), (-1, 6), (3, 24):
        add("flatten_2d", [t], t.reshape(rows, -1), iargs=[axis])
    add("broadcast_to", [count(3, 1), ints([2, 3, 2])], np.broadcast_to(count(3, 1), (2, 3, 2)))
    error("broadcast_to", [m, ints([3])], "the shape is smaller")
    error("broadcast_to", [count(1), ints([-1])], "a negative size")


def subscript(x: Any, *entries: Any) -> None:
    """A strided_slice case, encoded from a NumPy subscript."""
    masks = [0] * 5
    bounds = []
    for k, entry in enumerate(entries):
        part = entry if isinstance(entry, slice) else slice(0, 0)
        single = isinstance(entry, int)
        flags = [part.start is None, entry is ..., part.stop is None, entry is None, single]
        masks = [mask | flag << k for mask, flag in zip(masks, flags)]
        bounds.append([entry if single else part.start or 0, part.stop or 0, part.step or 1])
    lists = ints(bounds).T
    if len(entries) % 2:
        add("strided_slice", [x], x[entries], iargs=[*masks, *lists.ravel()])
    else:
        add("strided_slice", [x, *lists], x[entries], iargs=masks)


def slicing() -> None:
    add("unstack", [t], list(np.moveaxis(t, 1, 0)), iargs=[-2])
    error("unstack", [count(HUGE, 0)], "too many parts", iargs=[0])
    add("split", [t], np.split(t, 2, 2), iargs=[2, -1])
    add("split", [ints(1), t], np.split(t, 3, 1), iargs=[3])
    add("split", [t, ints(2)], np.split(t, 4, 2), iargs=[4])
    for parts in 0, 2, HUGE:
        error("split", [t], "not that many equal parts", iargs=[parts, 1])
    error("split", [empty], "too many parts", iargs=[HUGE, 1])
    add("split_v", [t, ints([1, 0, -1]), ints(2)], np.split(t, [1, 1], 2))
    for sizes in [1, 2], [-1, -1], [5, -1], [HIGHEST, HIGHEST]:
        error("split_v", [t, ints(sizes)], "the sizes do not add up to 4", iargs=[2])
    add("slice", [t], t[1:, :2, 1:3], iargs=[1, 0, 1, -1, 2, 2])
    add("slice", [m, ints([2, 1]), ints([-1, 2])], m[2:, 1:], iargs=[1])
    for box in [0, 0, 3, 1], [-1, 0, 1, 1], [0, 0, 1], [1, 1, HIGHEST, 1]:
        error("slice", [m], "the box does not fit", iargs=box)
    s = np.s_
    for part in s[::-1], s[-2:0:-2], s[9:-9:-3], s[3:1], s[LOWEST:HIGHEST:HIGHEST], s[::LOWEST]:
        subscript(v, part)
    subscript(t, -1, s[1:])
    subscript(t, ..., s[::3])
    subscript(t, None, s[:1], ..., None, 2)
    subscript(t, 1, 2, 3, ...)
    subscript(empty, s[::-1], s[::-1], 2)
    error("strided_slice", [v], "the step is 0", iargs=[0, 0, 0, 0, 0, 0, 5, 0])
    error("strided_slice", [v], "the index is too large", iargs=[0, 0, 0, 0, 1, 5, 6, 1])
    error("strided_slice", [v], "two ellipses", iargs=[0, 3, 0, 0, 0, 0, 0, 0, 0, 1, 1])
    error("strided_slice", [v], "two axes named", iargs=[0, 0, 0, 0, 0, 0, 0, 1, 1, 1, 1])
    add("custom/reverse", [t, ints([0, -1])], t[::-1, :, ::-1], iargs=[1])
    add("custom/reverse", [m], m)
    error("custom/reverse", [m], "no such axis", iargs=[2])


def joining() -> None:
    other = -count(2, 1, 4)
    add("concat", [t, other, t], np.concatenate([t, other, t], 1), iargs=[-2])
    add("concat", [m, -m, ints(1)], np.hstack([m, -m]), bargs=[True])
    add("concat", [count(0), m], m, iargs=[1])
    add("concat", [empty, empty], count(4, 0, 3), iargs=[0])
    add("concat", [ints(7), v], np.append(np.float32(7), v), iargs=[0])
    error("concat", [t, other], "they differ on another axis", iargs=[0])
    error("concat", [t, m], "the ranks differ", iargs=[2])
    error("concat", [], "nothing to join", iargs=[0])
    for axis in 0, 1, -1:
        add("stack", [m, -m], np.stack([m, -m], axis), iargs=[axis])
    add("stack", [np.True_, np.False_], np.array([True, False]))
    error("stack", [m, m.T], "the shapes differ")
    add("flatten", [m, v], np.append(m, v), iargs=[99])
    add("flatten", [m], m.ravel("F"), iargs=[102])
    add("roll", [t, ints([1, -5, 7]), ints([1, 2, -2])], np.roll(t, [1, -5, 7], [1, 2, 1]))
    add("roll", [m, ints(1), ints([0, 1])], np.roll(m, 1, (0, 1)))
    add("roll", [m], np.roll(m, LOWEST % 6), iargs=[LOWEST])
    add("roll", [empty, ints(1), ints(1)], empty)
    error("roll", [t, ints([1, 2]), ints([0, 1, 2])], "shifts and axes do not pair up")


def padding() -> None:
    widths = ints([[1, 0], [2, 1], [0, 3]])
    add("pad", [t, widths], np.pad(t, widths))
    add("pad", [t, widths, np.float32(-2)], np.pad(t, widths, constant_values=-2), params=[5])
    add("pad", [empty, widths], np.pad(empty, widths, constant_values=5), params=[5])
    add("pad", [t, widths], np.pad(t, widths, "reflect"), iargs=[1])
    add("pad", [t, widths], np.pad(t, widths, "symmetric"), iargs=[2])
    add("mirror_pad", [v, ints([[4, 4]])], np.pad(v, 4, "reflect"), iargs=[0])
    add("mirror_pad", [v, ints([[5, 5]])], np.pad(v, 5, "symmetric"), iargs=[1])
    error("mirror_pad", [v, ints([[5, 0]])], "wider than what can be reflected", iargs=[0])
    error("pad", [t, widths], "no such mode", iargs=[3])
    for bad in [[-1, 0]], [[1, 1], [1, 1]], [[HIGHEST, HIGHEST]]:
        error("pad", [v, ints(bad)], "bad widths", params=[1])


def blocks() -> None:
    for repeats in [2, 3], [2], [2, 1, 2], [0, 2]:
        add("tile", [m], np.tile(m, repeats), iargs=repeats)
    add("tile", [v[None], ints([3, 1])], np.tile(v, (3, 1)), iargs=[0])
    deep = count(*[1] * 30, 2, 3, dtype=np.int8)
    add("tile", [deep], np.tile(deep, 2), iargs=[2])
    error("tile", [m], "a negative count", iargs=[-1, 1])
    error("tile", [m], "too large", iargs=[HUGE, HUGE])
    space, block, margins = count(2, 3, 4, 2), ints([2, 3]), ints([[1, 0], [0, 2]])
    cut = np.pad(space, [(0, 0), *margins, (0, 0)]).reshape(2, 2, 2, 2, 3, 2)
    batch = cut.transpose(2, 4, 0, 1, 3, 5).reshape(12, 2, 2, 2)
    add("space_to_batch_nd", [space, block, margins], batch)
    add("batch_to_space_nd", [batch, block, margins], space)
    error("space_to_batch_nd", [space, block, 0 * margins], "the blocks do not divide it")
    error("space_to_batch_nd", [space, 0 * block, margins], "a block of 0")
    error("batch_to_space_nd", [batch, block, 4 * margins], "it crops more than there is")
    images = count(2, 2, 4, 3)
    depth = images.reshape(2, 1, 2, 2, 2, 3).transpose(0, 1, 3, 2, 4, 5).reshape(2, 1, 2, 12)
    for last, order in (1, (0, 1, 2, 3)), (0, (0, 3, 1, 2)):
        add("space_to_depth", [images.transpose(order)], depth.transpose(order), iargs=[2, last])
        add("depth_to_space", [depth.transpose(order)], images.transpose(order), iargs=[2, last])
    error("space_to_depth", [images], "3 does not divide the height", iargs=[3, 1])
    error("depth_to_space", [depth], "the block is too large", iargs=[HUGE, 1])


def creation() -> None:
    add("fill", [ints([2, 3]), np.int8(-4)], np.full((2, 3), -4, np.int8), params=[1])
    add("fill", [ints([2])], np.full(2, 0.5, np.float32), params=[0.5])
    add("fill", [ints([])], ints(HIGHEST), iargs=[HIGHEST])
    error("fill", [ints([-2]), v[0]], "a negative size")
    add("zeros_as", [m.astype(np.float16)], np.zeros((2, 3), np.float16))
    add("ones_as", [m > 2], np.ones((2, 3), bool))
    add("eye", [], np.eye(3, 2, dtype=np.float32), iargs=[3, 2])
    add("eye", [ints(2)], np.eye(2, dtype=np.int32), dtype="int32")
    add("eye", [], np.stack([np.eye(2, 3, dtype=np.float32)] * 2), iargs=[2, 3, 2])
    error("eye", [], "a negative size", iargs=[-1, 2])
    for bounds in [4], [2, 5], [9, 0, -2], [3, 1], [LOWEST, HIGHEST, HIGHEST], [5, -5, LOWEST]:
        add("range", [], ints(list(range(*bounds))), iargs=bounds)
    add("range", [np.int32(1), ints(8), np.int32(3)], np.arange(1, 8, 3, dtype=np.int32))
    add("range", [], np.arange(0, 4.1, 0.75, dtype=np.float32), params=[0, 4.1, 0.75])
    tenths = np.array([0, 0.3, 0.1], np.float32)
    add("range", list(tenths), np.array([0, 0.1, 0.2], np.float32))
    error("range", [], "the step is 0", iargs=[0, 5, 0])
    error("range", [], "too long", iargs=[LOWEST, HIGHEST])
    error("range", [of.float32(np.nan)], "no count")
    add("lin_space", [np.float64(0.1), np.float64(-0.7), ints(7)], np.linspace(0.1, -0.7, 7))
    add("lin_space", [], np.array([2], np.float32), params=[2, 3], iargs=[1])
    error("lin_space", [], "a negative count", params=[2, 3], iargs=[-1])


def repeats_and_views() -> None:
    add("repeat", [t], t.repeat(2, 1), iargs=[2, 1])
    add("repeat", [m], m.repeat([1, 0, 3], 1), iargs=[1, 0, 3, -1])
    add("repeat", [m, ints([2, 1])], m.repeat([2, 1], 0), iargs=[0])
    error("repeat", [m], "two counts for three columns", iargs=[1, 2, 1])
    error("repeat", [m], "too large", iargs=[HIGHEST, 1])
    add("meshgrid", [v, m[0], v[:2]], np.meshgrid(v, m[0], v[:2]))
    add("meshgrid", [v, m[0]], np.meshgrid(v, m[0], indexing="ij"), iargs=[0])

    images, widths = count(2, 3, 4, 2), [[1, 0], [0, 2]]
    padded = np.pad(images, [[0, 0], *widths, [0, 0]])
    batches = np.concatenate([padded[:, i::2, j::2] for i in (0, 1) for j in (0, 1)])
    add("space_to_batch", [images, widths], batches, iargs=[2])
    add("batch_to_space", [batches, widths], images, iargs=[2])
    error("space_to_batch", [images, widths], "blocks do not fit", iargs=[4])

    point, whole, new_axis = ints([0, 1, 1, -1, 1]), ints([2, 0, 1]), ints([3, 0, 1])
    add("create_view", [t, point, new_axis, whole, ints([1, 2, 1, 1, 4, 2, 0])],
        t[-1, None, :, 1:4:2])
    add("create_view", [t, whole, ints([1, 2, 1, 0, 1, 1, 1])], t[:, :2], name="with its end")
    error("create_view", [v, point, point], "too many indices")

    add("create", [ints([2, 3])], np.zeros((2, 3), np.int32), iargs=[99, 9])
    add("is_numeric_tensor", [v], True)
    add("is_numeric_tensor", [v > 0], False)
    for code, dtype in (3, "float16"), (5, "float32"), (6, "float64"):
        limits = np.finfo(dtype)
        add("min_max_datatype", [], limits.tiny, iargs=[code, 0])
        add("min_max_datatype", [], limits.max, iargs=[code, 1])
    add("min_max_datatype", [], np.int64(LOWEST), iargs=[10, 0])


for topic in passing, reshaping, slicing, joining, padding, blocks, creation, repeats_and_views:
    topic()
cases.save()
