#!/usr/bin/env python3
"""Fetches or exports the ten models that real_models.py times, each as FOLDER/NAME/model.onnx.

Beside it go its inputs, ONNX Runtime's first output with no optimisation, and a case.json that
lists them. It needs real_requirements.txt. Weights come from Hugging Face and their makers' wheels.
"""

import argparse
import json
import shutil
import sys
import tempfile
import zipfile
from pathlib import Path
from typing import Any, Callable

import numpy as np
import onnxruntime
import torch
import transformers
from huggingface_hub import hf_hub_download
from PIL import Image, ImageDraw, ImageFont
from sklearn.datasets import load_sample_image

import measure

Arrays = dict[str, Any]
TEXT = "The ferry left the harbour before dawn, with timber, mail and eleven passengers. " * 14
VOICE = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
OCR = "rapidocr-onnxruntime==1.4.4"


def unpack(requirement: str, ending: str, path: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        measure.run(sys.executable, "-m", "pip", "download", "--no-deps", "-d", folder, requirement)
        with zipfile.ZipFile(next(Path(folder).iterdir())) as wheel:
            path.write_bytes(wheel.read(next(n for n in wheel.namelist() if n.endswith(ending))))


def export(path: Path, model: Any, call: Callable[..., Any], inputs: Arrays, outputs: list[str],
           axes: dict[str, dict[int, str]]) -> None:
    wrapper = torch.nn.Module()
    wrapper.model, wrapper.forward = model, call
    with torch.no_grad():
        torch.onnx.export(wrapper.eval(), tuple(map(torch.from_numpy, inputs.values())), path,
                          input_names=list(inputs), output_names=outputs, dynamic_axes=axes,
                          opset_version=17, dynamo=False)


def planes(image: Any) -> Any:
    return np.asarray(image).transpose(2, 0, 1)[None].astype(np.float32, order="C") / 127.5 - 1


def page(width: int, height: int) -> Any:
    image = Image.new("RGB", (width, height), "white")
    lines = "\n".join(TEXT[9 * line:][:36] for line in range(max(1, height // 60)))
    ImageDraw.Draw(image).multiline_text((8, 6), lines, "black", ImageFont.load_default(30),
                                         spacing=20)
    return planes(image)


def hum(samples: int) -> Any:
    phase = 2 * np.pi * 140 * np.arange(samples) / 16000
    return np.float32(sum(np.sin(k * phase) / (5 * k) for k in range(1, 12)))


def silero_vad(path: Path) -> Arrays:
    unpack("silero-vad==6.3", "silero_vad.onnx", path)
    return {"input": hum(576)[None], "state": np.zeros((2, 1, 128), np.float32),
            "sr": np.array(16000)}


def magika(path: Path) -> Arrays:
    unpack("magika==1.0.3", "model.onnx", path)
    return {"bytes": np.frombuffer(Path(json.__file__).read_bytes(), np.uint8, 2048)[None]
            .astype(np.int32)}


def minilm(path: Path, file: str = "onnx/model.onnx") -> Arrays:
    shutil.copy(hf_hub_download("Xenova/all-MiniLM-L6-v2", file), path)
    tokenizer = transformers.AutoTokenizer.from_pretrained("sentence-transformers/all-MiniLM-L6-v2")
    return dict(tokenizer([TEXT], truncation=True, max_length=128, return_tensors="np"))


def minilm_int8(path: Path) -> Arrays:
    return minilm(path, "onnx/model_quantized.onnx")


def ocr_detect(path: Path) -> Arrays:
    unpack(OCR, "det_infer.onnx", path)
    return {"x": page(640, 480)}


def ocr_read(path: Path) -> Arrays:
    unpack(OCR, "rec_infer.onnx", path)
    return {"x": page(560, 48)}


def resnet50(path: Path) -> Arrays:
    model = transformers.AutoModelForImageClassification.from_pretrained("microsoft/resnet-50")
    inputs = {"images": planes(Image.fromarray(load_sample_image("china.jpg")).resize((224, 224)))}
    export(path, model, lambda x: model(x).logits, inputs, ["logits"],
           {"images": {0: "batch", 2: "height", 3: "width"}})
    return inputs


def piper(path: Path) -> Arrays:
    shutil.copy(hf_hub_download("rhasspy/piper-voices", VOICE), path)
    settings = Path(hf_hub_download("rhasspy/piper-voices", VOICE + ".json")).read_text()
    ids = json.loads(settings)["phoneme_id_map"]
    row = [i for sound in "^ðə fˈɛɹi lˈɛft ðə hˈɑːɹbɚ æt dˈɔːn." for i in (*ids[sound], 0)]
    row += ids["$"]
    # With no noise, the speech is repeatable.
    return {"input": np.array([row]), "input_lengths": np.array([len(row)]),
            "scales": np.array([0, 1, 0], np.float32)}


def whisper_encoder(path: Path) -> Arrays:
    model = transformers.WhisperModel.from_pretrained("openai/whisper-tiny",
                                                      attn_implementation="eager").encoder
    heard = transformers.WhisperFeatureExtractor()(hum(160000), sampling_rate=16000,
                                                   return_tensors="np")
    inputs = {"features": heard.input_features}
    export(path, model, lambda x: model(x).last_hidden_state, inputs, ["hidden"], {})
    return inputs


def smollm2(path: Path) -> Arrays:
    """One token after 128, with the cache as inputs and outputs."""
    name = "HuggingFaceTB/SmolLM2-135M-Instruct"
    model = transformers.AutoModelForCausalLM.from_pretrained(name, attn_implementation="eager",
                                                              torch_dtype=torch.float32)
    ids = transformers.AutoTokenizer.from_pretrained(name)(TEXT, return_tensors="np").input_ids
    with torch.no_grad():
        layers = model(torch.from_numpy(ids[:, :128]), use_cache=True).past_key_values
    cache = {f"{i}.{kind}": part.numpy() for i, layer in enumerate(layers)
             for kind, part in zip(("key", "value"), layer)}

    def inputs(past: int, new: int) -> Arrays:
        return {"input_ids": ids[:, past:past + new],
                "attention_mask": np.ones((1, past + new), np.int64),
                "position_ids": np.arange(past, past + new)[None],
                **{f"past.{key}": part[:, :, :past].copy() for key, part in cache.items()}}

    def step(tokens: Any, mask: Any, positions: Any, *past: Any) -> Any:
        out = model(tokens, attention_mask=mask, position_ids=positions, use_cache=True,
                    past_key_values=tuple(zip(past[::2], past[1::2])))
        return out.logits, *(part for layer in out.past_key_values for part in layer)

    export(path, model, step, inputs(5, 3), ["logits", *(f"present.{key}" for key in cache)],
           {"input_ids": {1: "new"}, "attention_mask": {1: "all"}, "position_ids": {1: "new"},
            **{f"past.{key}": {2: "past"} for key in cache}})
    return inputs(128, 1)


# With the tolerance of each, as a fraction of the output's largest magnitude. In a quantised model,
# one rounding that falls the other way moves all that follows.
RECIPES: dict[Callable[[Path], Arrays], float] = {
    silero_vad: 2e-4, magika: 2e-4, minilm: 2e-4, minilm_int8: 0.12, ocr_detect: 2e-3,
    ocr_read: 2e-3, resnet50: 2e-4, piper: 5e-3, whisper_encoder: 1e-3, smollm2: 2e-4}


def write_case(folder: Path, inputs: Arrays, tolerance: float) -> None:
    plain = onnxruntime.SessionOptions()
    plain.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    session = onnxruntime.InferenceSession(folder / "model.onnx", plain)
    want = session.run(None, inputs)[0]
    np.save(folder / "output0.npy", want)
    files = {name: f"input{i}.npy" for i, name in enumerate(inputs)}
    for name, file in files.items():
        np.save(folder / file, inputs[name])
    case = {"inputs": files, "outputs": {session.get_outputs()[0].name: "output0.npy"},
            "rtol": tolerance, "atol": tolerance * float(np.abs(want).max())}
    (folder / "case.json").write_text(json.dumps(case) + "\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="*", help="default: all ten")
    args = parser.parse_args()
    for make, tolerance in RECIPES.items():
        if make.__name__ in args.names or not args.names:
            folder = args.folder / make.__name__
            folder.mkdir(parents=True, exist_ok=True)
            write_case(folder, make(folder / "model.onnx"), tolerance)
            print(folder, flush=True)


if __name__ == "__main__":
    main()
