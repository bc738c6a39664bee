"""Recipes for convolutions, pools, normalisations, attention, recurrences and image ops."""

import math
from typing import Any

import numpy as np

from draft import Draft, Unsuitable, Value, ints, is_float, recipe

AUTO_PADS = ["SAME_UPPER", "SAME_LOWER", "VALID"]


def images(g: Draft, most: int = 5, dtype: Any = None, low: int = -3, high: int = 3) -> Value:
    if g.previous:
        return g.first(3, most)
    rank = g.choice([1, 2, 2, 2, 3, 4][:most]) if most > 3 else 1
    wide = g.largest > 5 and g.flag(0.15) and rank < 3
    shape = [g.randint(1, 2), g.choice([32, 48]) if wide else g.randint(1, min(6, g.largest))]
    shape += g.each(rank, 2, g.largest if rank < 3 else min(4, g.largest))
    return g.given(g.array(g.type_of() if dtype is None else dtype, shape, low, high), fed=0.9)


def window(g: Draft, x: Value) -> dict[str, Any]:
    rank = x.rank - 2
    kernel = [3] * rank if g.flag(0.3) else g.each(rank, 1, 3)
    settings: dict[str, Any] = {"kernel_shape": kernel, "strides": g.maybe(g.each(rank, 1, 3))}
    if g.flag(0.25) and g.has("auto_pad"):
        settings["auto_pad"] = g.choice(AUTO_PADS)
    else:
        settings["pads"] = g.maybe([g.randrange(size) for size in kernel * 2], 0.8)
        settings["dilations"] = g.maybe(g.each(rank, 1, 2), 0.3 * g.has("dilations"))
    if "SAME" not in settings.get("auto_pad", "") and 0 in steps(x.shape[2:], settings):
        raise Unsuitable
    return settings


def steps(sizes: list[int], settings: dict[str, Any]) -> list[int]:
    rank = len(sizes)
    pads, strides, dilations = (settings.get(name) or [usual] * 2 * rank for name, usual in
                                [("pads", 0), ("strides", 1), ("dilations", 1)])
    return [max((size + pads[k] + pads[rank + k] - (settings["kernel_shape"][k] - 1) * dilations[k]
                 - 1) // strides[k] + 1, 0) for k, size in enumerate(sizes)]


def divisor(g: Draft, number: int) -> int:
    return g.choice([1, number, g.choice([k for k in range(1, number + 1) if number % k == 0])])


@recipe("Conv ConvTranspose", smooth=True)
def convolution(g: Draft) -> None:
    x = images(g, 6 if g.op == "Conv" else 5)
    settings, groups = window(g, x), divisor(g, x.shape[1])
    each = 32 if groups == 1 and x.shape[1] >= 32 else g.randint(1, 3)
    shape = [groups * each, x.shape[1] // groups] if g.op == "Conv" else [x.shape[1], each]
    weights = g.array(x.dtype, shape + settings["kernel_shape"], -1, 1)
    strides = settings["strides"] or [1] * (x.rank - 2)
    extra = g.maybe([g.randrange(stride) for stride in strides], 0.3)
    sizes = g.maybe([size * stride for size, stride in zip(x.shape[2:], strides)], 0.15)
    g.node(x, weights, g.maybe(g.array(x.dtype, [groups * each])), group=groups,
           output_padding=extra, output_shape=sizes, **settings)


@recipe("ConvInteger QLinearConv")
def integer_convolution(g: Draft) -> None:
    types = g.choice([(np.uint8, np.uint8), (np.uint8, np.int8), (np.int8, np.int8)])
    x = images(g, 4, types[0], -100, 100)
    settings, groups = window(g, x), divisor(g, x.shape[1])
    count = groups * g.randint(1, 2)
    w = g.array(types[1], [count, x.shape[1] // groups] + settings["kernel_shape"], -50, 50)
    x_zero, w_zero = g.array(types[0], [], -9, 9), g.array(types[1], [], -9, 9)
    if g.op == "ConvInteger":
        g.node(x, w, g.maybe(x_zero), g.maybe(w_zero), group=groups, **settings)
    else:
        g.node(x, np.float32(0.0312), x_zero, w, g.array(np.float32, [count] * g.flag(), 0.1, 0.3),
               w_zero, np.float32(0.713), g.array(types[0], [], 0, 60),
               g.maybe(g.array(np.int32, [count], -999, 999)), group=groups, **settings)


@recipe("DeformConv")
def deformable(g: Draft) -> None:
    parts, groups = g.randint(1, 2), g.randint(1, 2)
    x = g.given(g.array(g.type_of(), [g.randint(1, 2), 2] + g.each(2, 3, 4)))
    settings = window(g, x)
    taps, sizes = math.prod(settings["kernel_shape"]), steps(x.shape[2:], settings)
    g.node(x, g.array(x.dtype, [2, 2 // groups] + settings["kernel_shape"]),
           g.array(x.dtype, [x.shape[0], parts * taps * 2] + sizes), g.maybe(g.array(x.dtype, [2])),
           g.maybe(g.array(x.dtype, [x.shape[0], parts * taps] + sizes)), group=groups,
           offset_group=parts, **settings)


@recipe("Col2Im")
def col2im(g: Draft) -> None:
    x = images(g)
    settings = window(g, x)
    kernel = settings["kernel_shape"]
    shape = [x.shape[0], 2 * math.prod(kernel), math.prod(steps(x.shape[2:], settings))]
    g.feeds.clear()
    g.node(g.array(x.dtype, shape), ints(x.shape[2:]), ints(kernel), **settings)


@recipe("CausalConvWithState", smooth=True)
def causal(g: Draft) -> None:
    x, k = g.first(3, 3), g.randint(1, 4)
    g.node(x, g.array(x.dtype, [x.shape[1], 1, k]), g.maybe(g.array(x.dtype, x.shape[1:2])),
           g.maybe(g.array(x.dtype, x.shape[:2] + [k - 1])), outputs=2, activation=g.maybe("silu"))


@recipe("MaxPool AveragePool LpPool", smooth=True)
def pool(g: Draft) -> None:
    x = images(g, 6 if g.flag(0.2) else 5)
    gives_indices = g.has("storage_order") and not g.previous and x.rank < 6 and g.flag(0.4)
    settings = window(g, x)
    # Where SAME needs negative padding, the oracles refuse or skip different positions.
    axes = zip(x.shape[2:], settings["kernel_shape"], settings["strides"] or [])
    if "SAME" in settings.get("auto_pad", "") and any((n - 1) % s > k for n, k, s in axes):
        raise Unsuitable
    g.node(x, outputs=1 + gives_indices, ceil_mode=0 if "auto_pad" in settings else g.flag(),
           count_include_pad=g.flag(), storage_order=g.flag(), p=g.maybe(g.randint(1, 3)),
           **settings)


@recipe("GlobalAveragePool GlobalMaxPool GlobalLpPool", smooth=True)
def global_pool(g: Draft) -> None:
    g.node(images(g), p=g.maybe(g.randint(1, 3)))


@recipe("MaxUnpool")
def unpool(g: Draft) -> None:
    x = g.first(3, 5)
    kernel = g.each(x.rank - 2, 1, 2)
    count = math.prod(x.shape)
    indices = ints(g.sample(range(count * math.prod(kernel)), count)).reshape(x.shape)
    larger = [size * k + g.flag() for size, k in zip(x.shape[2:], kernel)]
    g.node(x, indices, g.maybe(ints(x.shape[:2] + larger), 0.5 * (count > 3)), kernel_shape=kernel,
           strides=kernel)


@recipe("Softmax LogSoftmax", smooth=True)
@recipe("Hardmax LpNormalization")
def along_axis(g: Draft) -> None:
    x = g.first(2)
    g.node(x, axis=g.maybe(g.axis(x.rank)), p=g.maybe(g.randint(1, 2)))


@recipe("BatchNormalization", smooth=True)
def batch_normalization(g: Draft) -> None:
    x = g.first(2, 5)
    trains = g.opset >= 14 and not g.previous and g.flag(0.3)
    spatial = int(not g.has("spatial") or g.opset < 7 or g.flag(0.7))
    shape = x.shape[1:2] if spatial else x.shape[1:]
    g.node(x, *[g.array(x.dtype, shape) for _ in range(3)], g.array(x.dtype, shape, 0.5, 3),
           outputs=1 + 2 * trains, epsilon=g.maybe(0.125), momentum=g.maybe(0.75), is_test=1,
           training_mode=int(trains), spatial=spatial)


@recipe("InstanceNormalization GroupNormalization", smooth=True)
def image_normalization(g: Draft) -> None:
    x = images(g)
    groups = divisor(g, x.shape[1])
    count = groups if g.has("num_groups") and g.opset < 21 else x.shape[1]
    g.node(x, g.array(x.dtype, [count]), g.array(x.dtype, [count]), num_groups=groups,
           epsilon=0.125 if g.previous else g.maybe(0.125))


@recipe("LayerNormalization RMSNormalization", smooth=True)
def layer_normalization(g: Draft) -> None:
    x, is_layer = g.first(1), g.op == "LayerNormalization"
    axis = g.axis(x.rank)
    g.node(x, g.array(x.dtype, x.shape[axis:]),
           g.maybe(g.array(x.dtype, x.shape[axis:])) if is_layer else None,
           outputs=g.randint(1, 3) if is_layer else 1, axis=axis,
           epsilon=0.125 if g.previous else g.maybe(0.125))


@recipe("MeanVarianceNormalization")
def mean_variance(g: Draft) -> None:
    g.node(g.array(g.type_of(), g.each(4, 2, 3)), axes=g.maybe(sorted(g.sample(range(4), 3))))


@recipe("LRN", smooth=True)
def lrn(g: Draft) -> None:
    g.node(g.first(4, 4), size=g.randint(1, 5), alpha=g.maybe(0.5), beta=g.maybe(0.5),
           bias=g.maybe(2.0))


@recipe("NegativeLogLikelihoodLoss SoftmaxCrossEntropyLoss")
def loss(g: Draft) -> None:
    x, ignored = g.first(2), g.maybe(g.randint(-1, 1))
    labels = g.array(g.type_of(1), x.shape[:1] + x.shape[2:], 0, x.shape[1] - 1)
    if ignored is not None:
        labels.flat[-1] = ignored
    g.node(x, labels, g.maybe(g.array(x.dtype, x.shape[1:2], 0.5, 2)),
           outputs=1 + g.flag() * (g.op[0] == "S"), ignore_index=ignored,
           reduction=g.maybe(g.choice(["none", "sum", "mean"])))


@recipe("Dropout", smooth=True)
def dropout(g: Draft) -> None:
    operands = [np.float32(0), np.array(bool(g.flag()))] if g.opset >= 12 and g.flag() else []
    g.node(g.first(), *operands, outputs=1 + g.flag() * (g.opset >= 12), is_test=1,
           ratio=g.maybe(0.25))


@recipe("RNN GRU LSTM")
def recurrent(g: Draft) -> None:
    gates, functions = {"RNN": (1, 1), "GRU": (3, 2), "LSTM": (4, 3)}[g.op]
    dtype, (length, batch, size) = g.type_of(), g.each(3, 1, 3)
    units = 70 if g.largest > 5 and g.flag(0.1) else g.randint(1, min(g.largest, 20))
    direction = g.choice(["forward", "reverse", "bidirectional"])
    sides, layout = 1 + (direction[0] == "b"), g.flag(0.2) * g.has("layout")
    state = [batch, sides, units] if layout else [sides, batch, units]

    def weights(*shape: int) -> Any:
        return (g.array(dtype, [sides, *shape], -1, 1) / (1 + units // 8)).astype(dtype)

    inputs = [g.array(dtype, [batch, length, size] if layout else [length, batch, size]),
              weights(gates * units, size), weights(gates * units, units),
              g.maybe(weights(2 * gates * units)),
              None if layout else g.maybe(g.array(np.int32, [batch], 1, length)),
              g.maybe(g.array(dtype, state, -1, 1))]
    if g.op == "LSTM":
        inputs += [g.maybe(g.array(dtype, state, -1, 1)), g.maybe(weights(3 * units))]
    settings: dict[str, Any] = {}
    if not layout and dtype == np.float32:  # The reference ignores these.
        names = g.choices(["Sigmoid", "Tanh", "Relu", "HardSigmoid", "LeakyRelu", "Softsign",
                           "ScaledTanh", "Elu", "Affine", "Softplus"], k=sides * functions)
        settings = {"clip": g.maybe(0.75, 0.3), "input_forget": g.flag(0.2)}
        if g.flag(0.4):
            settings |= {"activations": names, "activation_alpha": [0.25] * len(names),
                         "activation_beta": [0.5] * len(names)}
    g.node(*inputs, outputs=g.randint(1, 2 + (g.op == "LSTM")), hidden_size=units, layout=layout,
           direction=direction, linear_before_reset=g.flag(), **settings)


@recipe("Attention")
def attention(g: Draft) -> None:
    dtype, (batch, heads, group, queries, keys) = g.type_of(), g.each(3, 1, 2) + g.sizes(2)
    size, value_size, past, is_flat = g.size(), g.size(), g.size() * g.flag(), g.flag()

    def tensor(count: int, length: int, width: int) -> Any:
        return g.array(dtype, [batch, length, count * width] if is_flat
                       else [batch, count, length, width], -1, 1)

    mask_shape = g.broadcastable([batch, heads * group]) + [queries, keys + past]
    earlier = [g.array(dtype, [batch, heads, past, width]) if past else None
               for width in (size, value_size)]
    lengths = g.maybe(ints(g.each(batch, 1, keys)), 0.4 * (g.opset >= 24 and not past))
    g.node(tensor(heads * group, queries, size), tensor(heads, keys, size),
           tensor(heads, keys, value_size), g.maybe(g.array(g.choice([dtype, bool]), mask_shape)),
           *earlier, lengths, outputs=g.choice([3, 4]) if past else 1, is_causal=g.flag(),
           q_num_heads=heads * group if is_flat else None, kv_num_heads=heads if is_flat else None,
           scale=g.maybe(0.25), softcap=g.maybe(0.5, 0.3), qk_matmul_output_mode=g.randint(0, 3),
           left_window_size=g.maybe(g.randint(0, 2), 0.3))


@recipe("LinearAttention")
def linear_attention(g: Draft) -> None:
    dtype, (batch, heads, group, length) = g.type_of(), g.each(4, 1, 2)
    size, value_size = g.sizes(2)
    rule = g.choice(["linear", "gated", "delta", "gated_delta"])
    q, k, v = (g.array(dtype, [batch, length, heads * width], -0.5, 0.5)
               for width in (group * size, size, value_size))
    decay = g.array(dtype, [batch, length, g.choice([heads, heads * size])], -1, 0)
    beta = g.array(dtype, [batch, length, g.choice([1, heads])], 0, 1)
    g.node(q, k, v, g.maybe(g.array(dtype, [batch, heads, size, value_size])),
           decay if "gated" in rule else None, beta if "delta" in rule else None, outputs=2,
           q_num_heads=heads * group, kv_num_heads=heads, update_rule=rule, scale=g.maybe(0.25))


@recipe("RotaryEmbedding")
def rotary(g: Draft) -> None:
    dtype, (batch, heads, length, pairs) = g.type_of(), g.each(4, 1, 3)
    size, is_flat = 2 * (pairs + g.flag()), g.flag()
    x = g.array(dtype, [batch, length, heads * size] if is_flat else [batch, heads, length, size])
    ids = g.maybe(g.array(np.int64, [batch, length], 0, 4))
    shape = [batch, length, pairs] if ids is None else [5, pairs]
    g.node(x, g.array(dtype, shape), g.array(dtype, shape), ids, interleaved=g.flag(),
           num_heads=heads if is_flat else None,
           rotary_embedding_dim=2 * pairs if 2 * pairs < size else None)


@recipe("Resize Upsample", smooth=True)
def resize(g: Draft) -> None:
    x = images(g, 4)
    is_old = g.op == "Upsample" or g.opset < 11
    mode = g.choice(["nearest", "linear"] + ["cubic"] * (not is_old)) if is_float(x.dtype) else None
    where = g.choice(["half_pixel", "pytorch_half_pixel", "align_corners", "asymmetric",
                      "tf_crop_and_resize"] + ["half_pixel_symmetric"] * (g.opset >= 19)
                     + ["tf_half_pixel_for_nn"] * (g.opset < 13))
    axes = g.maybe(list(range(2, x.rank))) if g.has("axes") else None
    kept = [] if axes else x.shape[:2]
    factors = [1, 1.5, 2, 3, 1.7] + [0.5, 0.6, 0.75] * (g.op == "Resize")
    scales = np.array([1] * len(kept) + g.choices(factors, k=x.rank - 2), np.float32)
    if is_old:
        g.node(x, None if g.opset < 9 else scales, scales=scales.tolist(), mode=mode)
        return
    # ONNX's tests and its reference disagree on corners that a scale leaves between two pixels.
    by_size = where in ("align_corners", "tf_crop_and_resize") or g.flag()
    absent = np.zeros(0, np.float32) if g.opset < 13 else None
    region = np.array([0] * len(kept) + [0.125] * (x.rank - 2) + [1] * len(kept)
                      + [g.choice([0.75, 1.25])] * (x.rank - 2), np.float32)
    policy = g.choice(["not_larger", "not_smaller"]) if axes and by_size and "_p" in where else None
    g.node(x, region if where == "tf_crop_and_resize" else absent, absent if by_size else scales,
           ints(kept + g.sizes(x.rank - 2)) if by_size else None, mode=mode, axes=axes,
           coordinate_transformation_mode=where, cubic_coeff_a=g.maybe(-0.5),
           nearest_mode=g.maybe(g.choice(["round_prefer_ceil", "floor", "ceil"])),
           exclude_outside=g.flag() * (mode == "cubic"), extrapolation_value=g.maybe(2.0),
           antialias=g.flag(0.3) * (mode in ("linear", "cubic")),
           keep_aspect_ratio_policy=g.maybe(policy))


@recipe("GridSample")
def grid_sample(g: Draft) -> None:
    rank = g.randint(1, 3) if g.opset >= 20 else 2
    x = g.array(g.type_of(0, is_float), g.each(2, 1, 2) + g.each(rank, 2, 4))
    grid = g.array(np.float32, [len(x)] + g.each(rank, 1, 3) + [rank], -1.6, 1.6)
    grid += 0.003  # No point lies halfway between two pixels.
    prefix = "bi" * (g.opset < 20)
    g.node(x, grid, mode=g.choice(["nearest", prefix + "linear", prefix + "cubic"]),
           padding_mode=g.choice(["zeros", "border", "reflection"]), align_corners=g.flag())


@recipe("AffineGrid")
def affine_grid(g: Draft) -> None:
    batch, rank = g.randint(1, 2), g.randint(2, 3)
    g.node(g.array(g.type_of(), [batch, rank, rank + 1]), ints([batch, 3] + g.each(rank, 1, 3)),
           align_corners=g.flag())


@recipe("RoiAlign MaxRoiPool")
def regions(g: Draft) -> None:
    x = g.array(g.type_of(), g.each(2, 1, 2) + g.each(2, 2, g.largest))
    corners = np.sort(g.array(np.float32, [g.randint(1, 3), 2, 2], -2, g.largest + 3), 1)
    boxes, owners = corners.reshape(-1, 4), g.array(np.int64, [len(corners)], 0, len(x) - 1)
    rows, columns = g.each(2, 1, 3)
    operands = ([boxes.astype(x.dtype), owners] if g.op == "RoiAlign"
                else [np.column_stack([owners, boxes]).astype(x.dtype)])
    g.node(x, *operands, mode=g.maybe("max", 0.3), output_height=rows, output_width=columns,
           pooled_shape=[rows, columns], sampling_ratio=g.randint(0, 2), spatial_scale=g.maybe(0.5),
           coordinate_transformation_mode=g.maybe("output_half_pixel"))


@recipe("NonMaxSuppression")
def suppression(g: Draft) -> None:
    batch, classes, count = *g.each(2, 1, 2), g.size() + 2
    g.node(g.array(np.float32, [batch, count, 4], 0.25, 3),
           g.array(np.float32, [batch, classes, count], 0, 1), g.maybe(ints([g.size()]), 0.9),
           g.maybe(np.full(1, 0.21, "f")), g.maybe(np.full(1, 0.25, "f")),
           center_point_box=g.flag())
