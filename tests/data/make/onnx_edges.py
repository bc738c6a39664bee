"""Cases for ONNX's ops that random models do not reach, worked out from the specification."""

from typing import Any

import numpy as np

from cases import Cases, of

cases = Cases("onnx_edges")
nan, inf = np.nan, np.inf


def add(op: str, inputs: list[Any], want: Any, opset: int = 0, **attributes: Any) -> None:
    cases.add(f"onnx.{op}", inputs, want, opset=opset, attributes=attributes, rtol=1e-6,
              outputs=len(want) if isinstance(want, list) else 1)


def error(op: str, inputs: list[Any], why: str, opset: int = 0, **attributes: Any) -> None:
    cases.error(f"onnx.{op}", inputs, why, opset=opset, attributes=attributes)


# Where the standard op of the same name would differ.
some = of.float32([1, nan, -2])
add("Sign", [some], of.float32([1, nan, -1]))
add("Relu", [some], of.float32([1, nan, 0]))
add("Max", [some, of.float32([nan, 0, 0])], of.float32([nan, nan, 0]))
add("Min", [some, of.float32([nan, 0, 0])], of.float32([nan, nan, -2]))
add("ReduceMax", [some], of.float32([nan]))
add("ReduceMin", [some], of.float32([nan]))
add("Round", [of.float32([0.5, 1.5, -2.5])], of.float32([0, 2, -2]))
add("Cast", [of.float32([-1, 300, 255.5])], of.uint8([255, 44, 255]), to=2)
add("BitShift", [of.uint32([1, 1]), of.uint32([31, 32])], of.uint32([2**31, 0]), direction="LEFT")
add("Where", [of.bool([1, 0]), of.int8([[1, 2], [3, 4]]), of.int8(9)], of.int8([[1, 9], [3, 9]]))
add("TopK", [some, of.int64([2])], [of.float32([-2, 1]), of.int64([2, 0])], largest=0)
add("Unique", [of.float32([nan, -0.0, nan, 0])],
    [of.float32([0, nan]), of.int64([1, 0]), of.int64([1, 0, 1, 0]), of.int64([2, 2])])

# Empty, huge and overhanging operands.
add("ReduceMax", [np.zeros((0, 2), "float32"), of.int64([0])], of.float32([[-inf, -inf]]))
add("ReduceMin", [np.zeros(0, bool)], of.bool([True]))
add("Reshape", [np.zeros((0, 6), "float32"), of.int64([0, -1, 2])], np.zeros((0, 3, 2), "float32"))
add("Slice", [of.int8([1, 2, 3]), of.int64([2**63 - 1]), of.int64([-2**63]), of.int64([0]),
              of.int64([-2**63])], of.int8([3]))
add("Pad", [of.int8([1, 2, 3]), of.int64([5, 0])], of.int8([2, 1, 2, 3, 2, 1, 2, 3]),
    mode="reflect")
add("Pad", [of.int8([1, 2, 3]), of.int64([2, -4])], of.int8([0]))
add("PRelu", [of.int64([2**53 + 1, -3]), of.int64([2])], of.int64([2**53 + 1, -6]))
add("AveragePool", [of.float32([[[1, 2]]])], of.float32([[[1.5]]]), kernel_shape=[3], strides=[2],
    count_include_pad=1)
add("AveragePool", [of.float32([[[1, 2, 3]]])], of.float32([[[1]]]), kernel_shape=[1], strides=[3],
    auto_pad="SAME_UPPER")
add("Resize", [of.float32([[1, 2], [3, 4]]), of.float32([0, 0, 1, 2]), of.float32([1, 1])],
    of.float32([[1, 9], [3, 9]]), coordinate_transformation_mode="tf_crop_and_resize",
    extrapolation_value=9.0)
add("RoiAlign", [np.ones((1, 1, 5, 5), "float32"), of.float32([[4, 4, 0, 0]]), of.int64([0])],
    of.float32([[[[0]]]]))  # A box with swapped corners has no samples.
add("LpPool", [of.float32([[[3e30, 4e30]]])], of.float32([[[5e30]]]), kernel_shape=[2])
add("MatMulInteger", [np.full((1, 300), 255, "uint8"), np.full((300, 1), 255, "uint8")],
    of.int32([[300 * 255 * 255]]))
add("Attention", [np.ones((1, 1, 2, 1), "float32")] * 3 + [of.bool([[0, 0], [1, 0]])],
    of.float32([[[[0], [1]]]]))
add("MaxUnpool", [of.float32([[[5, 6]]]), of.int64([[[1, 2]]]), of.int64([1, 1, 5])],
    of.float32([[[0, 5, 6, 0, 0]]]), kernel_shape=[2], strides=[2])
for index in (7, 6):  # In the output, and in the 2 x 4 that undoing the pool gives.
    add("MaxUnpool", [of.float32([[[[5, 6]]]]), of.int64([[[[0, index]]]]),
                      of.int64([1, 1, 2, 5])], of.float32([[[[5, 0, 0, 0, 0], [0, 0, 6, 0, 0]]]]),
        kernel_shape=[2, 2], strides=[2, 2])

# Older versions.
add("Softmax", [np.zeros((1, 2, 2), "float32")], np.full((1, 2, 2), 0.25, "float32"), opset=12)
add("Softmax", [np.zeros((1, 2, 2), "float32")], np.full((1, 2, 2), 0.5, "float32"), opset=13)
add("PRelu", [-np.ones((1, 2, 2), "float32"), of.float32([2, 3])],
    of.float32([[[-2, -2], [-3, -3]]]), opset=6)
add("Upsample", [of.float32([[[[1, 2]]]])], of.float32([[[[1, 1, 2, 2]]]]), opset=6,
    height_scale=1.0, width_scale=2.0)
add("Clip", [of.float32([inf, -1])], of.float32([np.finfo("float32").max, 0]), opset=6, min=0.0)
add("Dropout", [of.float32([3])], [of.float32([3]), of.float32([1])], opset=7)

# Draws that leave nothing to chance.
add("RandomNormal", [], of.float64([[2, 2]]), shape=[1, 2], mean=2.0, scale=0.0, dtype=11)
add("RandomUniform", [], of.float32([3, 3]), shape=[2], low=3.0, high=3.0)
add("RandomNormalLike", [of.float16([7])], of.float16([2]), mean=2.0, scale=0.0, seed=1.0)
add("RandomUniformLike", [of.int8([7])], of.float32([3]), low=3.0, high=3.0, dtype=1)
add("Bernoulli", [of.float32([0, 1, 1])], of.int64([0, 1, 1]), dtype=7)
add("Multinomial", [of.float32([[-inf, 5, -inf], [-inf, -inf, 0]])], of.int32([[1, 1], [2, 2]]),
    sample_size=2)

one = of.float32([[1]])
error("Add", [one, of.int64([1])], "two types")
error("Relu", [one, one], "too many inputs")
error("Cast", [one], "to a string", to=8)
error("Softmax", [one], "an opset in which it may have changed", opset=30)
error("Gather", [one, of.int64([1])], "an index out of range")
error("GatherElements", [one, of.int64([[-2]])], "an index out of range")
error("ScatterND", [one, of.int64([[0, 1]]), of.float32([2])], "an index out of range")
error("Reshape", [one, of.int64([-1, -1])], "two open sizes")
error("Einsum", [one, one], "a term too few", equation="ij->i")
error("Einsum", [np.ones((2, 3), "float32")] * 2, "sizes that differ", equation="ij,jk")
error("Resize", [one], "neither scales nor sizes")
error("NegativeLogLikelihoodLoss", [one, of.int64([1])], "a label out of range")
cases.save()
