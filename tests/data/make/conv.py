"""Cases for the conv and pooling plugins, from PyTorch. Small whole numbers keep sums exact."""

from typing import Any

import numpy as np
import torch
from torch.nn import functional

from cases import Cases, of

rng = np.random.default_rng(2)


def array(*shape: int, dtype: str = "float32") -> Any:
    return rng.integers(-4, 5, shape).astype(dtype)


def peer(name: str, *inputs: Any, **options: Any) -> Any:
    return getattr(functional, name)(*map(torch.from_numpy, inputs), **options).numpy()


def last(images: Any) -> Any:
    return np.moveaxis(images, 1, -1)


def formats(w: Any) -> list[Any]:
    """PyTorch's weights as YXIO, OIYX and OYXI."""
    return [np.moveaxis(w, (1, 0), (-2, -1)), w, last(w)]


cases = Cases("conv")


def add_variants(op: str, x: Any, weights: list[Any], bias: Any, y: Any, window: list[int]) -> None:
    """The call in each weights format, and in both layouts."""
    for number, layout in enumerate((0, 1, 0)):
        given = [last(x) if layout else x, *(formats(w)[number] for w in weights), *bias]
        cases.add(op, given, last(y) if layout else y, iargs=[*window, layout, number])


x, w, b = array(2, 2, 7), array(3, 2, 3), array(3)
add_variants("conv1d", x, [w], [b], peer("conv1d", x, w, b, stride=2, padding=1), [3, 2, 1, 1, 0])
causal = peer("conv1d", np.pad(x, [(0, 0), (0, 0), (4, 0)]), w, dilation=2)
add_variants("conv1d", x, [w], [], causal, [-1, 1, 0, 2, 2])

x, w = array(1, 2, 3, 4, 3), array(3, 2, 2, 3, 1)
y = peer("conv3d", x, w, b, stride=(1, 2, 1), padding=(0, 1, 0))
add_variants("conv3dnew", x, [w], [b], y, [2, 3, 1, 1, 2, 1, 0, 1, 0, 1, 1, 1, 0])
w = array(2, 3, 2, 1, 2)
y = peer("conv_transpose3d", x, w, b, stride=(2, 1, 1), padding=(1, 0, 0))
add_variants("deconv3d", x, [w], [b], y, [2, 1, 2, 2, 1, 1, 1, 0, 0, 1, 1, 1, 0])

WINDOW = [3, 2, 2, 1, 1, 0, 1, 2, 0]
OPTIONS: dict[str, Any] = {"stride": (2, 1), "padding": (1, 0), "dilation": (1, 2)}
x, w = array(2, 2, 4, 5), array(3, 2, 3, 2)
add_variants("conv2d", x, [w], [b], peer("conv2d", x, w, b, **OPTIONS), WINDOW)
same = peer("conv2d", np.pad(x, [(0, 0), (0, 0), (0, 1), (0, 1)]), w, stride=2)
add_variants("conv2d", x, [w], [], same, [0, 0, 2, 2, 9, 9, 1, 1, 1])
for name in "float16", "float64":
    cases.add("conv2d", [x.astype(name), w.astype(name), b.astype(name)],
              peer("conv2d", x, w, b, **OPTIONS).astype(name), iargs=[*WINDOW, 0, 1])
cases.add("conv2d", [x[:0], w], array(0, 3, 2, 3), iargs=[*WINDOW, 0, 1])
cases.add("conv2d", [x[:, :0], w[:, :0], b], np.broadcast_to(b[:, None, None], (2, 3, 2, 3)),
          iargs=[*WINDOW, 0, 1], name="no input channels")
for why, iargs in [("wrong format", [*WINDOW, 0, 0]), ("wrong layout", [*WINDOW, 1, 1]),
                   ("unknown format", [*WINDOW, 0, 3]), ("unknown layout", [*WINDOW, 2, 1]),
                   ("unknown mode", [*WINDOW[:8], 3, 0, 1]), ("no mode", WINDOW[:8]),
                   ("stride 0", [3, 2, 0, 1, 0, 0, 1, 1, 0, 0, 1]),
                   ("window too large", [3, 2, 1, 1, 0, 0, 2, 1, 0, 0, 1]),
                   ("overflow", [3, 2, 1, 1, 0, 0, 2**62, 1, 1, 0, 1])]:
    cases.error("conv2d", [x, w], why, iargs=iargs)
cases.error("conv2d", [x, w, b[:2]], "wrong bias", iargs=[*WINDOW, 0, 1])
cases.error("conv2d", [x[0], w], "wrong rank", iargs=[*WINDOW, 0, 1])
cases.error("conv2d", [x.astype("int32"), w.astype("int32")], "integers", iargs=[*WINDOW, 0, 1])

point = array(3, 2, 1, 1)
add_variants("pointwise_conv2d", x, [point], [b], peer("conv2d", x, point, b), [])
filtered = peer("conv2d", x, w.swapaxes(0, 1).reshape(6, 1, 3, 2), groups=2, **OPTIONS)
wide, point = array(6), array(3, 6, 1, 1)
add_variants("depthwise_conv2d", x, [w], [wide], filtered + wide[:, None, None], WINDOW)
add_variants("sconv2d", x, [w, point], [b], peer("conv2d", filtered, point, b), WINDOW)
cases.add("sconv2d", [x, w, point], peer("conv2d", filtered, point), iargs=[*WINDOW, 0, 1])
cases.add("sconv2d", [x, w, wide], filtered + wide[:, None, None], iargs=[*WINDOW, 0, 1])

x = array(1, 3, 2, 3)
y = peer("conv_transpose2d", x, w, b[:2], **OPTIONS)
add_variants("deconv2d", x, [w], [b[:2]], y, WINDOW)
y = peer("conv_transpose2d", x, w, output_padding=(1, 0), **OPTIONS)
cases.add("conv2d_input_bp", [of.int32(y.shape), w, x], y, iargs=[*WINDOW, 0, 1])
y = last(peer("conv_transpose2d", x, w, stride=2)[:, :, 1:4, :5])
SAME = [3, 2, 2, 2, 0, 0, 1, 1, 1, 1]
cases.add("deconv2d_tf", [of.int32(y.shape), formats(w)[0], last(x)], y, iargs=SAME)
cases.error("deconv2d_tf", [of.int32([1, 5, 5, 2]), formats(w)[0], last(x)], "wrong size",
            iargs=SAME)
cases.error("deconv2d", [x, w], "all padding", iargs=[3, 2, 1, 1, 2, 0, 1, 1, 0, 0, 1])

x = np.arange(120, dtype=np.float32).reshape(2, 2, 5, 6) % 11
columns = peer("unfold", x, kernel_size=(3, 2), **OPTIONS)
cases.add("im2col", [x], columns.reshape(2, 2, 3, 2, 3, 4), iargs=WINDOW)
cases.add("im2col", [x - 7], columns.reshape(2, 2, 3, 2, 3, 4) - 7, iargs=WINDOW, params=[-7])
cases.add("col2im", [columns.reshape(2, 2, 3, 2, 3, 4)],
          peer("fold", columns, output_size=(5, 6), kernel_size=(3, 2), **OPTIONS),
          iargs=[2, 1, 1, 0, 5, 6, 1, 2])
cases.error("col2im", [columns], "wrong rank", iargs=[2, 1, 1, 0, 5, 6, 1, 2])
cases.save()

cases = Cases("pooling")


def add_layouts(op: str, x: Any, y: Any, window: list[int]) -> None:
    cases.add(op, [x], y, iargs=[*window, 0], rtol=1e-6)
    cases.add(op, [last(x)], last(y), iargs=[*window, 1], rtol=1e-6)


x = array(2, 3, 5, 7)
y = peer("max_pool2d", x, kernel_size=(3, 2), **OPTIONS)
for name in "float32", "float16", "int8":
    add_layouts("maxpool2d", x.astype(name), y.astype(name), [*WINDOW, 0])
for counted in 0, 1:
    y = peer("avg_pool2d", x, kernel_size=3, stride=(2, 1), padding=1,
             count_include_pad=bool(counted))
    add_layouts("avgpool2d", x, y, [3, 3, 2, 1, 1, 1, 1, 1, 0, counted])
y = peer("avg_pool2d", x, kernel_size=2, ceil_mode=True)
cases.add("AvgPool", [x], y, iargs=[2, 2, 2, 2, 0, 0, 1, 1, 2, 0], name="causal is same")
for factor in 1, 2:
    y = x[:1, :2, :2, :3].repeat(factor, axis=2).repeat(3, axis=3)
    cases.add("upsampling2d", [x[:1, :2, :2, :3]], y, iargs=[factor, 3, 1])
    cases.add("upsampling", [last(x[:1, :2, :2, :3])], last(y), iargs=[factor, 3])
cases.add("maxpool2d", [x[:0]], array(0, 3, 3, 5), iargs=[*WINDOW, 0])
cases.error("maxpool2d", [x], "kernel 0", iargs=[0, *WINDOW[1:], 0])
cases.error("avgpool2d", [x[0]], "wrong rank", iargs=[*WINDOW, 0])
cases.error("avgpool2d", [x.astype("int32")], "integers", iargs=[*WINDOW, 0])
cases.error("upsampling2d", [x], "factor 0", iargs=[0, 1])

values, pixels = functional.max_pool2d(torch.from_numpy(x), (3, 2), return_indices=True, **OPTIONS)
cases.add("max_pool_with_argmax", [last(x)],
          [last(values.numpy()), last(pixels.numpy()) * 3 + np.arange(3)], iargs=[*WINDOW, 0, 1])
cases.error("max_pool_with_argmax", [x], "only padding", iargs=[1, 1, 1, 1, 1, 1, 1, 1, 0, 0])
x[0, 0, 1, 2] = np.nan
cases.add("MaxPool", [x], peer("max_pool2d", x, kernel_size=(3, 2), **OPTIONS), iargs=[*WINDOW, 0])

x = array(1, 2, 3, 4, 5)
SOLID = [2, 3, 2, 1, 2, 1, 1, 1, 0, 1, 1, 1, 0, 1]
for op, name in ("maxpool3dnew", "max_pool3d"), ("avgpool3dnew", "avg_pool3d"):
    y = peer(name, x, kernel_size=(2, 3, 2), stride=(1, 2, 1), padding=(1, 1, 0))
    add_layouts(op, x, y, SOLID)
y = x.repeat(2, axis=2).repeat(3, axis=4)
cases.add("upsampling3d", [x], y, iargs=[2, 1, 3, 1])
cases.add("upsampling3d", [last(x)], last(y), iargs=[2, 1, 3])

x, heights = array(2, 5, 6, 2), array(2, 3, 2)
for pad, rows in (0, (0, 0)), (1, (1, 1)):
    padded = np.pad(x, [(0, 0), rows, (0, pad), (0, 0)], constant_values=-np.inf)
    slide = np.lib.stride_tricks.sliding_window_view
    windows = slide(slide(padded, 3, 1), 3, 2)[:, :, ::2, :, ::2]
    y = (windows + np.moveaxis(heights, -1, 0)).max(axis=(-2, -1))
    cases.add("dilation2d", [x, heights], y, iargs=[pad, 1, 2, 1, 1, 1, 1, 2, 1])
    cases.add("dilation2d", [x, heights, [1, 2, 1, 1], [1, 1, 2, 1]], y, iargs=[pad])
cases.error("dilation2d", [x, heights[..., :1]], "too few channels", iargs=[0] + [1] * 8)
cases.save()
