"""Writes the ONNX models of examples/. Run it in the project's root, with a release build."""

import subprocess
import tempfile

import numpy as np
import onnx
from onnx import numpy_helper, parser

DIGITS = """
<ir_version: 8, opset_import: ["": 17], producer_name: "opdock",
 doc_string: "A CNN for handwritten digits of 8 x 8 pixels; see CREDITS.txt">
digits (float[batch, 1, 8, 8] images) => (float[batch, 10] probabilities, int64[batch] digits)
<float white = {16}> {
    pixels = Div(images, white)
    edges = Conv<pads = [1, 1, 1, 1]>(pixels, conv1_w, conv1_b)
    strong_edges = Relu(edges)
    coarse_edges = MaxPool<kernel_shape = [2, 2], strides = [2, 2]>(strong_edges)
    strokes = Conv<pads = [1, 1, 1, 1]>(coarse_edges, conv2_w, conv2_b)
    strong_strokes = Relu(strokes)
    coarse_strokes = MaxPool<kernel_shape = [2, 2], strides = [2, 2]>(strong_strokes)
    features = Flatten(coarse_strokes)
    scores = Gemm(features, dense_w, dense_b)
    probabilities = Softmax(scores)
    digits = ArgMax<axis = 1, keepdims = 0>(scores)
}
"""

CUSTOM_NODE = """
<ir_version: 8, opset_import: ["": 17, "com.microsoft": 1], producer_name: "opdock">
custom_node (float[length] x) => (float[length] y) <float gain = {0.5}> {
    scaled = Mul(x, gain)
    y = com.microsoft.QuickGelu<alpha = 1.5>(scaled)
}
"""


def write_digits() -> None:
    """It has the weights that ND4J trained."""
    model = parser.parse_model(DIGITS)
    names = [f"{layer}_{part}" for layer in ("conv1", "conv2", "dense") for part in "wb"]
    with tempfile.NamedTemporaryFile(suffix=".npz") as file:
        subprocess.run(["build/release/bin/opdock", "run", "examples/digits/graph.fb", "--save",
                        file.name, *[f"-o{name}" for name in names]], check=True)
        with np.load(file.name) as weights:
            model.graph.initializer.extend(numpy_helper.from_array(weights[name], name)
                                           for name in names)
    onnx.checker.check_model(model, full_check=True)
    onnx.save(model, "examples/digits/model.onnx")


if __name__ == "__main__":
    write_digits()
    onnx.save(parser.parse_model(CUSTOM_NODE), "examples/custom_node/model.onnx")
