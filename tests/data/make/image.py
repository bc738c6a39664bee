"""Cases for the image plugin, with answers from PyTorch, SciPy, colorsys and plain NumPy."""

import colorsys
from typing import Any

import numpy as np
from numpy.typing import NDArray
import scipy.ndimage
import torch
import torch.nn.functional as functional

from cases import Cases, of

cases = Cases("image")
rng = np.random.default_rng(2)
x = rng.uniform(size=(2, 4, 5, 2)).round(2).astype(np.float32)


def near(op: str, inputs: list[Any], want: NDArray[Any], **fields: Any) -> None:
    cases.add(op, inputs, want.astype(np.float32), rtol=1e-5, atol=2e-6, **fields)


def interpolate(size: tuple[int, int], mode: str, **options: bool) -> NDArray[Any]:
    planes = torch.from_numpy(x).permute(0, 3, 1, 2)
    return functional.interpolate(planes, size, mode=mode, **options).permute(0, 2, 3, 1).numpy()


def sample(image: NDArray[Any], rows: NDArray[Any], columns: NDArray[Any], order: int,
           **options: Any) -> NDArray[Any]:
    grid = np.meshgrid(rows, columns, range(image.shape[-1]), indexing="ij")
    return np.asarray(scipy.ndimage.map_coordinates(image, grid, order=order, **options))


for size in ((7, 3), (3, 8)):
    centred = interpolate(size, "bilinear")
    near("resize_bilinear", [x, size], centred, bargs=[False, True])
    near("image_resize", [x, size], centred, iargs=[0])
    near("resize_bilinear", [x], interpolate(size, "bilinear", align_corners=True), iargs=size,
         bargs=[True])
    legacy = [np.arange(new) * old / new for old, new in zip(x.shape[1:3], size)]
    near("resize_bilinear", [x[0], size], sample(x[0], legacy[0], legacy[1], 1, mode="nearest"))
    cases.add("resize_nearest_neighbor", [x, size], interpolate(size, "nearest"))
    cases.add("image_resize", [x, size], interpolate(size, "nearest-exact"), iargs=[1])
    fine = x.repeat(size[0], 1).repeat(size[1], 2).reshape(2, size[0], 4, size[1], 5, 2)
    near("resize_area", [x, size], fine.mean(axis=(2, 4)))
# These sizes put every sample on a multiple of 1/1024.
near("resize_bicubic", [x, (7, 9)], interpolate((7, 9), "bicubic", align_corners=True),
     bargs=[True])
near("resize_bicubic", [x, (8, 10)], interpolate((8, 10), "bicubic", antialias=True),
     bargs=[False, True])
ramp = of.uint8([0, 10, 20, 250]).reshape(1, 1, 4, 1)
cases.add("resize_nearest_neighbor", [ramp, (1, 3)], ramp[:, :, [0, 2, 3]], bargs=[True])
near("resize_bilinear", [ramp, (1, 3)], np.reshape([0, 15, 250], (1, 1, 3, 1)), bargs=[True])
near("resize_area", [ramp[:, :, 3:], (2, 2)], np.full((1, 2, 2, 1), 250), bargs=[True])
cases.add("resize_bilinear", [x[:0], (2, 2)], x[:0, :2, :2])
cases.error("resize_bilinear", [x, (0, 2)], "no rows")
cases.error("resize_bilinear", [x[:, :0], (2, 2)], "no pixels to sample")
cases.error("resize_bilinear", [x, (2**62, 2**62)], "too large")
cases.error("resize_bicubic", [x, (2, 2)], "both conventions", bargs=[True, True])
cases.error("image_resize", [x, (2, 2)], "no such method", iargs=[8])
cases.error("image_resize", [x, (2, 2)], "other coordinates", iargs=[0, 0])
near("image_resize", [x, (8, 10)], interpolate((8, 10), "bicubic", antialias=True), iargs=[2])
near("image_resize", [x, (2, 1)], x.reshape(2, 2, 2, 1, 5, 2).mean(axis=(2, 4)), iargs=[3])
for method, mode in ((0, "bilinear"), (2, "bicubic")):
    near("image_resize", [x, (3, 2)], interpolate((3, 2), mode, antialias=True), iargs=[method],
         bargs=[False, True])

boxes = of.float32([[0, 0, 1, 1], [0.9, 0.2, 0.1, 0.7], [-0.2, 0.3, 0.6, 1.4]])
owners = [1, 0, 1]
for method in (0, 1):
    crops = [sample(x[owner], np.linspace(top, bottom, 4) * 3, np.linspace(left, right, 3) * 4,
                    1 - method, cval=-7)
             for owner, (top, left, bottom, right) in zip(owners, boxes)]
    near("crop_and_resize", [x, boxes, owners, (4, 3)], np.stack(crops), iargs=[method],
         params=[-7])
near("crop_and_resize", [x, boxes[:1], [0], (1, 1)], x[:1, 1:3, 2:3].mean(1, keepdims=True))
cases.error("crop_and_resize", [x, boxes, [0, 2, 0], (2, 2)], "no such image")

for same, padding in ((0, (0, 0)), (1, (1, 1))):
    padded = np.pad(x, ((0, 0), (0, same), padding, (0, 0)))
    slide = np.lib.stride_tricks.sliding_window_view
    windows = slide(slide(padded, 3, 1), 3, 2)[:, ::2, :, :, ::2]
    patches = windows.transpose(0, 1, 2, 4, 5, 3).reshape(*windows.shape[:3], 12)
    cases.add("extract_image_patches", [x], patches, iargs=[2, 3, 2, 1, 2, 1, same])
cases.add("extract_image_patches", [x], np.zeros((2, 0, 5, 10), np.float32),
          iargs=[5, 1, 1, 1, 1, 1, 0])
cases.error("extract_image_patches", [x], "stride 0", iargs=[2, 2, 0, 1, 1, 1, 0])

rgb = np.vstack([rng.uniform(size=(9, 3)).round(2), np.eye(3), np.zeros(3), np.full(3, 0.5)])
hsv = np.array([colorsys.rgb_to_hsv(*pixel) for pixel in rgb])
near("rgb_to_hsv", [of.float32(rgb)], hsv)
near("hsv_to_rgb", [of.float32(hsv.T)], rgb.T, iargs=[0])
for amount in (-0.3, 1.6):
    near("adjust_hue", [of.float32(rgb), amount],
         np.array([colorsys.hsv_to_rgb((h + amount) % 1, s, v) for h, s, v in hsv]))
    near("adjust_saturation", [of.float32(rgb)],
         np.array([colorsys.hsv_to_rgb(h, np.clip(s * amount, 0, 1), v) for h, s, v in hsv]),
         params=[amount])
    mean = x.mean(axis=(1, 2), keepdims=True)
    near("adjust_contrast_v2", [x, amount], (x - mean) * amount + mean)
cases.error("rgb_to_hsv", [x], "two channels")
cases.error("adjust_hue", [rgb], "no delta")
cases.error("adjust_contrast_v2", [rgb, 2.0], "rank 2")

# Boxes 0 to 2 overlap by 9/11 or 2/3, and so do 3 and 4. The corners of box 1 are swapped.
boxes = of.float32([[0, 0, 1, 1], [1, 1.1, 0, 0.1], [0, -0.1, 1, 0.9], [0, 10, 1, 11],
                    [0, 10.1, 1, 11.1], [0, 100, 1, 101]])
scores = of.float32([0.75, 0.9, 0.6, 0.95, 0.5, 0.3])
for op in ("non_max_suppression", "non_max_suppression_v3"):
    cases.add(op, [boxes, scores, 9], np.array([3, 1, 5]))
    cases.add(op, [boxes, scores, 9, 0.7], np.array([3, 1, 2, 5]))
    cases.add(op, [boxes, scores], np.array([3, 1]), iargs=[9], params=[0.5, 0.3])
cases.add(op, [boxes, scores, 2, 1.0], np.array([3, 1]))
cases.add(op, [boxes, [1, 1, 1, np.nan, 1, 1], 9], np.array([0, 4, 5]))
cases.add(op, [boxes[:0], scores[:0], 3], np.zeros(0, int))
cases.error(op, [boxes, scores[:5], 3], "too few scores")
cases.add(op, [boxes, scores, 3, 1.5], np.array([3, 1, 0]), name="no overlap is too much")
cases.add(op, [boxes, scores, 3, -1.0], np.array([3]), name="any overlap is too much")
cases.error(op, [boxes, scores, 3, np.nan], "an overlap that is no number")

blank = np.zeros((1, 5, 5, 1), np.float32)
outlines = [[[0, 0, 0.5, 0.75], [0.5, 0.5, 2, 2], [1, 0, 0, 1], [-9e30, -1, 9e30, 0]]]
drawn = [[2, 1, 1, 1, 0], [2, 0, 0, 1, 0], [2, 1, 2, 2, 2], [2, 0, 2, 0, 0], [2, 0, 2, 0, 0]]
near("draw_bounding_boxes", [blank, outlines, [[1, 9], [2, 9]]], np.reshape(drawn, blank.shape))
near("draw_bounding_boxes", [np.zeros((1, 1, 1, 3), np.float32), [[[0, 0, 1, 1]]]],
     np.reshape([1, 1, 0], (1, 1, 1, 3)), name="yellow by default")
cases.error("draw_bounding_boxes", [x[:1], outlines, [[1]]], "too few channels in a colour")

# Box 0 overlaps box 1 by just the limit, and box 3 by less.
overlaps = of.float32([[1, 0.5, 0, 0.25], [0.5, 1, 0.9, 0], [0, 0.9, 1, 0], [0.25, 0, 0, 1]])
cases.add("non_max_suppression_overlaps", [overlaps, scores[:4]], np.array([3, 1]), iargs=[4])
cases.add("non_max_suppression_overlaps", [overlaps, -scores[:4]], np.array([2, 0, 3]), iargs=[4])
cases.error("non_max_suppression_overlaps", [overlaps[:3], scores[:3]], "not square", iargs=[4])

# The matrices of ITU-R BT.601, from their definitions. ND4J's differ in the fourth digit.
luma = np.array([0.299, 0.587, 0.114])
yuv = np.stack([luma, 0.492111 * (np.eye(3)[2] - luma), 0.877283 * (np.eye(3)[0] - luma)])
sine, cosine = np.sin(np.radians(33)), np.cos(np.radians(33))
yiq = np.array([[1, 0, 0], [0, -sine, cosine], [0, cosine, sine]]) @ yuv
cases.add("rgb_to_grs", [rgb], rgb @ luma[:, None], atol=2e-4)
for name, mix in (("yuv", yuv), ("yiq", yiq)):
    cases.add(f"rgb_to_{name}", [rgb], rgb @ mix.T, atol=2e-4)
    cases.add(f"{name}_to_rgb", [mix @ rgb.T], rgb.T, iargs=[0], atol=2e-4)
cases.error("rgb_to_yuv", [x], "two channels")
cases.save()
