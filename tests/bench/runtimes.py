#!/usr/bin/env python3
"""One measurement of one runtime on one model, in a process of its own, for real_models.py.

    runtimes.py warm|first|generate RUNTIME FOLDER THREADS

It prints seconds=..., and fails if the answer is wrong.
"""

import importlib
import json
import os
import sys
import time
from pathlib import Path
from typing import Any, Callable

import numpy as np

import measure

Arrays = dict[str, Any]
Run = Callable[[Arrays], list[Any]]
PROMPT, TOKENS = 24, 64


class Case:
    def __init__(self, folder: Path) -> None:
        self.folder, self.model = folder, folder / "model.onnx"
        self.facts = json.loads((folder / "case.json").read_text())

    def inputs(self) -> Arrays:
        return {name: np.load(self.folder / file) for name, file in self.facts["inputs"].items()}

    def check(self, first_output: Any, leeway: float) -> None:
        np.testing.assert_allclose(first_output, np.load(self.folder / "output0.npy"),
                                   leeway * self.facts["rtol"], leeway * self.facts["atol"])


def load_opdock(module: Any, case: Case, threads: int) -> Run:
    graph = module.Graph.load(case.model)
    return lambda inputs: list(graph.run(inputs, threads=threads).values())


def load_onnxruntime(_: Any, case: Case, threads: int) -> Run:
    session = measure.onnx_session(case.model, threads)
    return lambda inputs: session.run(None, inputs)


def load_openvino(module: Any, case: Case, threads: int) -> Run:
    settings = {"INFERENCE_PRECISION_HINT": "f32", "INFERENCE_NUM_THREADS": threads,
                "PERFORMANCE_HINT": "LATENCY"}
    request = module.Core().compile_model(case.model, "CPU", settings).create_infer_request()
    return lambda inputs: [request.infer(inputs, share_inputs=True, share_outputs=True)[0]]


def load_tract(module: Any, case: Case, _: int) -> Run:
    graph, given = module.onnx().load(str(case.model)), case.inputs()
    names = [graph.input_name(i) for i in range(graph.input_count())]
    for i, array in enumerate(given[name] for name in names):
        element = f"{array.dtype.kind}{8 * array.itemsize}"
        graph.set_input_fact(i, ",".join([*map(str, array.shape), element]))
    for i in range(graph.output_count()):
        graph.set_output_fact(i, None)
    runnable = graph.into_model().into_runnable()
    return lambda inputs: [runnable.run([inputs[name] for name in names])[0].to_numpy()]


def generate(run: Run, inputs: Arrays) -> float:
    """The mean time of a token after a prompt, with the cache fed back. It prints the tokens."""
    cache = {name: part[:, :, :0] for name, part in inputs.items() if name.startswith("past.")}
    new, past, tokens, start = np.arange(1000, 1000 + PROMPT)[None], 0, [], 0.0
    for step in range(1 + TOKENS):
        length = past + new.shape[1]
        logits, *present = run({"input_ids": new, "attention_mask": np.ones((1, length), np.int64),
                                "position_ids": np.arange(past, length)[None], **cache})
        cache, new, past = dict(zip(cache, present)), logits[:, -1:].argmax(-1), length
        tokens.append(new.item())
        if step == 0:
            start = time.perf_counter()
    seconds = (time.perf_counter() - start) / TOKENS
    print(tokens)
    return seconds


def main() -> None:
    kind, runtime, folder, threads = sys.argv[1:]
    # Neither peer is to report its use over the network, as OpenVINO's converter would.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    sys.modules["openvino.tools.ovc"] = None  # type: ignore[assignment]
    module, case = importlib.import_module(runtime), Case(Path(folder))
    inputs = case.inputs()
    start = time.perf_counter()
    run = globals()[f"load_{runtime}"](module, case, int(threads))
    if kind == "generate":
        seconds = generate(run, inputs)
    else:
        first = run(inputs)[0]
        seconds = time.perf_counter() - start
        case.check(first, 1 if runtime == "opdock" else 10)
    if kind == "warm":
        seconds = min(measure.best_seconds(lambda: run(inputs), 0.25) for _ in range(2))
    print(f"seconds={seconds}")


if __name__ == "__main__":
    main()
