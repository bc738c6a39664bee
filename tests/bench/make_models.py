#!/usr/bin/env python3
"""Builds the models that models.py times. Needs requirements.txt, a JDK and Maven.

A recipe gives weights, an ONNX graph and inputs. ND4J makes graph.fb from them, by its ONNX
importer or by nd4j/Models.java. A second JVM reloads that file and writes the expected output,
which must agree with ONNX Runtime's. Pretrained weights are downloaded from Hugging Face.
"""

import argparse
import json
import sys
import tempfile
from pathlib import Path
from typing import Any, Callable

import numpy as np
import onnx
from huggingface_hub import hf_hub_download
from onnx import helper, numpy_helper
from PIL import Image
from safetensors.numpy import load_file
from sklearn.datasets import load_sample_image
from tokenizers import Tokenizer

from measure import nd4j, onnx_session

Arrays = dict[str, Any]
Recipe = tuple[Arrays, Any, Arrays]  # Weights, the ONNX model, inputs.
FLOAT = onnx.TensorProto.FLOAT
PARAGRAPH = (
    "The ferry left the harbour an hour before dawn, carrying timber, mail and eleven passengers "
    "bound for the northern islands. By noon the wind had turned, and the captain chose to shelter "
    "behind a headland rather than cross the open sound. Nobody complained. The cook made soup, "
    "two geologists argued about the age of the cliffs, and a schoolteacher marked essays on her "
    "knees. When the weather cleared on the following morning they saw seals on the rocks, a "
    "ruined lighthouse, and at last the low white houses of the village, where half the "
    "population stood waiting on the pier.")


class Net:
    """An ONNX graph in the making. `net.Add(x, y)` adds a node, whose inputs are names of values
    or weights, or arrays."""

    def __init__(self, weights: Arrays) -> None:
        self.weights = weights
        self.nodes: list[Any] = []
        self.constants: Arrays = {}
        self.rng = np.random.default_rng(0)

    def __getattr__(self, op: str) -> Callable[..., str]:
        def add(*inputs: Any, out: str = "", **attributes: Any) -> str:
            out = out or f"{op}_{len(self.nodes)}"
            names = [x if isinstance(x, str) else f"{out}_in{i}" for i, x in enumerate(inputs)]
            for name, x in zip(names, inputs):
                if name in self.weights or not isinstance(x, str):
                    self.constants[name] = self.weights.get(name, x)
            self.nodes.append(helper.make_node(op, names, [out], name=f"{out}_op", **attributes))
            return out
        return add

    def random(self, name: str, shape: Any, scale: float, mean: float = 0) -> Any:
        self.weights[name] = self.rng.normal(mean, scale, shape).astype(np.float32)
        return self.weights[name]

    def batch_norm(self, x: str, name: str) -> str:
        parts = (f"{name}.{part}" for part in ("weight", "bias", "running_mean", "running_var"))
        return self.BatchNormalization(x, *parts, epsilon=1e-5)

    def model(self, input_name: str, shape: list[Any], classes: int) -> Any:
        graph = helper.make_graph(
            self.nodes, "model", [helper.make_tensor_value_info(input_name, FLOAT, shape)],
            [helper.make_tensor_value_info("logits", FLOAT, [shape[0], classes])],
            [numpy_helper.from_array(np.asarray(x), name) for name, x in self.constants.items()])
        return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 11)], ir_version=6)


def photo() -> Any:
    """scikit-learn's china.jpg (by danielbuechele, CC BY 2.0), normalised, as [1, 224, 224, 3]."""
    square = Image.fromarray(load_sample_image("china.jpg")[:, :427]).resize((224, 224))
    pixels = np.asarray(square) / 255
    return ((pixels - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]).astype(np.float32)[None]


def resnet18() -> Recipe:
    """timm/resnet18.a1_in1k on a photograph."""
    net = Net(load_file(hf_hub_download("timm/resnet18.a1_in1k", "model.safetensors")))

    def conv(x: str, name: str, norm: str, stride: int) -> str:
        k = net.weights[f"{name}.weight"].shape[-1]
        x = net.Conv(x, f"{name}.weight", kernel_shape=[k, k], strides=[stride] * 2,
                     pads=[k // 2] * 4, dilations=[1, 1], group=1)
        return net.batch_norm(x, norm)

    x = net.Relu(conv("image", "conv1", "bn1", 2))
    x = net.MaxPool(x, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
    for layer in range(1, 5):
        for block in range(2):
            p, stride = f"layer{layer}.{block}.", 2 if layer > 1 and block == 0 else 1
            y = conv(net.Relu(conv(x, p + "conv1", p + "bn1", stride)), p + "conv2", p + "bn2", 1)
            shortcut = conv(x, p + "downsample.0", p + "downsample.1", 2) if stride == 2 else x
            x = net.Relu(net.Add(y, shortcut))
    x = net.Flatten(net.GlobalAveragePool(x), axis=1)
    # Once imported, a Gemm ignores its bias and a MatMul has alpha = 0.
    net.Add(net.Gemm(x, "fc.weight", transB=1, alpha=1.0, beta=0.0), "fc.bias", out="logits")
    image = photo().transpose(0, 3, 1, 2).copy()
    return net.weights, net.model("image", [1, 3, 224, 224], 1000), {"image": image}


def minilm() -> Recipe:
    """sentence-transformers/all-MiniLM-L6-v2 on a paragraph, padded to 128 tokens."""
    repo = "sentence-transformers/all-MiniLM-L6-v2"
    tokenizer = Tokenizer.from_file(hf_hub_download(repo, "tokenizer.json")).compile()
    tokens = tokenizer.encode(PARAGRAPH).ids[:128]
    ids = np.zeros((1, 128), np.int64)  # 0 is the padding token.
    ids[0, :len(tokens)] = tokens

    # The published export ends before the pooling. ND4J's importer cannot read it.
    model = onnx.load(hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx"))
    net = Net({})
    mask = net.Unsqueeze(net.Cast("attention_mask", to=FLOAT), axes=[2])
    total = net.ReduceSum(net.Mul("last_hidden_state", mask), axes=[1], keepdims=0)
    mean = net.Div(total, net.ReduceSum(mask, axes=[1], keepdims=0))
    net.Div(mean, net.ReduceL2(mean, axes=[1]), out="embedding")
    model.graph.node.extend(net.nodes)
    output = helper.make_tensor_value_info("embedding", FLOAT, ["batch", 384])
    model.graph.output[0].CopyFrom(output)
    inputs = {"input_ids": ids, "attention_mask": (ids != 0).astype(np.int64),
              "token_type_ids": np.zeros_like(ids)}
    return load_file(hf_hub_download(repo, "model.safetensors")), model, inputs


def mobilenet() -> Recipe:
    """MobileNetV2's layers with random weights, channels last."""
    net = Net({})

    def conv(x: str, name: str, k: int, channels: int, outputs: int, stride: int = 1) -> str:
        depthwise = name.endswith("depthwise")
        inputs = 1 if depthwise else channels
        shape = (k, k, channels, 1 if depthwise else outputs)
        w = net.random(f"{name}.weight", shape, (k * k * inputs) ** -0.5)
        for part, mean in ("weight", 1.2), ("bias", 0), ("running_mean", 0), ("running_var", 1):
            net.random(f"{name}.bn.{part}", outputs, 0.1, mean)
        w = w.transpose(2, 3, 0, 1) if depthwise else w.transpose(3, 2, 0, 1)
        x = net.Conv(x, w, strides=[stride] * 2, auto_pad="SAME_UPPER", group=channels // inputs)
        x = net.batch_norm(x, f"{name}.bn")
        return x if name.endswith("project") else net.Clip(x, np.float32(0), np.float32(6))

    x, channels = conv(net.Transpose("image", perm=[0, 3, 1, 2]), "stem", 3, 3, 32, 2), 32
    widths = [16] + [24] * 2 + [32] * 3 + [64] * 4 + [96] * 3 + [160] * 3 + [320]
    for i, outputs in enumerate(widths):
        wide = channels * 6 if i else channels
        y = conv(x, f"block{i}.expand", 1, channels, wide) if i else x
        y = conv(y, f"block{i}.depthwise", 3, wide, wide, 2 if i in (1, 3, 6, 13) else 1)
        y = conv(y, f"block{i}.project", 1, wide, outputs)
        x, channels = net.Add(x, y) if outputs == channels else y, outputs
    x = net.Flatten(net.GlobalAveragePool(conv(x, "head", 1, channels, 1280)))
    net.Gemm(x, net.random("fc.weight", (1280, 1000), 0.03), net.random("fc.bias", 1000, 0.1),
             out="logits")
    return net.weights, net.model("image", ["n", 224, 224, 3], 1000), {"image": photo()}


def lstm() -> Recipe:
    """Two layers of 256 units with random weights, then a dense one: 4 sequences of 100 steps."""
    net, units = Net({}), 256

    def gates(w: Any) -> Any:
        """ND4J's quarters are i, f, g, o along the columns; ONNX's i, o, f, g along the rows."""
        return np.concatenate([np.split(w.T, 4)[k] for k in (0, 3, 1, 2)])[None]

    x = net.Transpose("sequence", perm=[1, 0, 2])
    for layer, size in enumerate((64, units)):
        w = gates(net.random(f"lstm{layer}.input", (size, 4 * units), 2 * size ** -0.5))
        r = gates(net.random(f"lstm{layer}.recurrent", (units, 4 * units), units ** -0.5))
        b = gates(net.random(f"lstm{layer}.bias", 4 * units, 0.1))
        x = net.Squeeze(net.LSTM(x, w, r, np.hstack([b, 0 * b]), hidden_size=units), axes=[1])
    net.Gemm(net.Gather(x, np.int64(-1)), net.random("fc.weight", (units, 10), 0.3),
             net.random("fc.bias", 10, 0.1), out="logits")
    inputs = {"sequence": net.rng.normal(size=(4, 100, 64)).astype(np.float32)}
    return net.weights, net.model("sequence", ["n", "steps", 64], 10), inputs


# resnet18 goes through ND4J's ONNX importer; the rest are written with SameDiff's methods.
RECIPES = {"resnet18": resnet18, "resnet18_api": resnet18, "minilm": minilm,
           "mobilenet": mobilenet, "lstm": lstm}


def save_arrays(folder: Path | str, arrays: Arrays) -> dict[str, str]:
    for name, value in arrays.items():
        np.save(f"{folder}/{name}.npy", value)
    return {name: f"{name}.npy" for name in arrays}


def make(name: str, folder: Path) -> None:
    weights, model, inputs = RECIPES[name]()
    folder.mkdir(parents=True, exist_ok=True)
    onnx.save(model, folder / "model.onnx")
    with tempfile.TemporaryDirectory() as arrays:
        if name == "resnet18":
            save_arrays(arrays, inputs)
            nd4j("ImportOnnx", folder / "model.onnx", arrays, folder / "graph.fb", ND4J_IMPORT="1")
        else:
            save_arrays(arrays, weights)
            nd4j("Models", name, arrays, folder / "graph.fb")

    output = model.graph.output[0].name
    want, = onnx_session(folder / "model.onnx", 1).run([output], inputs)
    rtol, atol = 1e-4, float(f"{2e-5 * abs(want).max():.0e}")
    version = "1.0.0-M1.1" if name == "lstm" else "1.0.0-M2.1"  # M2.1 cannot load an lstmLayer.
    case = {"inputs": save_arrays(folder, inputs), "outputs": {output: f"{output}.npy"},
            "rtol": rtol, "atol": atol, "nd4j": version}
    (folder / "case.json").write_text(json.dumps(case, indent=1) + "\n")
    nd4j("Run", folder, 0, folder, ND4J_VERSION=version)
    got = np.load(folder / f"{output}.npy")
    if got.shape != want.shape or not np.allclose(got, want, rtol, atol):
        (folder / "case.json").unlink()
        sys.exit(f"{folder}: ND4J and ONNX Runtime disagree")
    print(f"{folder}: ND4J is within {abs(got - want).max():.1e} of ONNX Runtime", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="*", default=list(RECIPES), help=" ".join(RECIPES))
    args = parser.parse_args()
    if unknown := set(args.names) - set(RECIPES):
        parser.error(f"unknown models: {', '.join(unknown)}")
    for name in args.names:
        make(name, args.folder / name)


if __name__ == "__main__":
    main()
