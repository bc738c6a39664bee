#!/usr/bin/env python3
"""Times the models of make_real_models.py beside ONNX Runtime, OpenVINO and tract.

It also times generating tokens and loading, and measures memory and growth. It needs a Python with
those three and opdock, and GNU time. A speed-up is the fastest peer's time over opdock's.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

import measure
from measure import Row, peak_bytes, warm_seconds
from runtimes import Arrays, Case

MODELS = ["silero_vad", "magika", "minilm", "minilm_int8", "ocr_detect", "ocr_read", "resnet50",
          "piper", "whisper_encoder", "smollm2"]
PEERS = ["onnxruntime", "openvino", "tract"]
TURNS = 3


def command(opdock: Path, case: Case, threads: int, inputs: Path | None = None) -> list[object]:
    """Runs a case and checks its output, or else runs its model on an archive of inputs."""
    words: list[object] = [opdock, "run", case.model, "--threads", threads, "--save", "/dev/null"]
    if inputs is not None:
        return [*words, "-i", inputs]
    for flag, kind in ("-i", "inputs"), ("--expect", "outputs"):
        for name, file in case.facts[kind].items():
            words += [flag, f"{name}={case.folder / file}"]
    return [*words, "--rtol", case.facts["rtol"], "--atol", case.facts["atol"]]


def in_process(kind: str, runtime: str, case: Case, threads: int) -> list[object]:
    return [sys.executable, measure.HERE / "runtimes.py", kind, runtime, case.folder, threads]


def race(opdock: Path, case: Case, threads: int) -> Row:
    """A peer that fails, or takes twice the best time, gets no further turn."""
    name = case.folder.name
    peers = [peer for peer in PEERS if peer != "tract" or threads == 1]
    ours, theirs = [], []
    for _ in range(TURNS):
        ours.append(warm_seconds(command(opdock, case, threads)))
        times = {}
        for peer in peers:
            words = list(map(str, in_process("warm", peer, case, threads)))
            done = subprocess.run(words, capture_output=True, text=True, errors="replace")
            if done.returncode == 0:
                times[peer] = measure.figure(done, "seconds")
        theirs += [{"name": name, "peer": peer, "threads": threads, "seconds": seconds}
                   for peer, seconds in times.items()]
        peers = [peer for peer, seconds in times.items() if seconds < 2 * min(times.values())]
    return measure.compare(name, "real models", threads, min(ours), theirs)


def from_python(kind: str, case: Case, threads: int) -> Row:
    """Against ONNX Runtime, which must print the same tokens, if any."""
    name = f"{kind}/{case.folder.name}"
    turns = [[measure.run(*in_process(kind, runtime, case, threads))
              for runtime in ("opdock", "onnxruntime")] for _ in range(TURNS)]
    if len({done.stdout.split("seconds=")[0] for turn in turns for done in turn}) > 1:
        sys.exit(f"{name}: the runtimes give different tokens")
    ours, theirs = np.min([[measure.figure(done, "seconds") for done in turn] for turn in turns], 0)
    return measure.compare(name, kind, threads, ours, [
        {"name": name, "peer": "onnxruntime", "threads": threads, "seconds": theirs}])


def tenfold(name: str, inputs: Arrays) -> Arrays:
    """Ten times the length of the cache or the text, or else ten times the batch."""
    if name == "smollm2":
        cache = {key: np.tile(x, (1, 1, 10, 1)) for key, x in inputs.items() if x.ndim == 4}
        past = next(iter(cache.values())).shape[2]
        return {**inputs, **cache, "attention_mask": np.ones((1, past + 1), np.int64)}
    if name == "piper":
        return {**inputs, "input": np.tile(inputs["input"], 10),
                "input_lengths": 10 * inputs["input_lengths"]}
    return {key: np.concatenate([x] * 10, int(key == "state")) if x.ndim else x
            for key, x in inputs.items()}


def growth(opdock: Path, case: Case, threads: int) -> Row:
    name, size = case.folder.name, case.model.stat().st_size
    usual = command(opdock, case, threads)
    row: Row = {"name": name, "threads": threads, "file_bytes": size,
                "peak_bytes": peak_bytes(usual)}
    line = f"{name:16} {size / 1e6:8.1f} {row['peak_bytes'] / 1e6:8.1f}"
    if name != "whisper_encoder":  # Its file fixes both.
        with tempfile.NamedTemporaryFile(suffix=".npz") as archive:
            np.savez(archive.name, **tenfold(name, case.inputs()))
            larger = command(opdock, case, threads, Path(archive.name))
            row["tenfold_time"] = warm_seconds(larger) / warm_seconds(usual)
            row["tenfold_memory"] = peak_bytes(larger) / row["peak_bytes"]
        line += f" {row['tenfold_time']:14.2f} {row['tenfold_memory']:7.2f}"
    print(line, flush=True)
    return row


def main() -> None:
    parser = measure.options(__doc__)
    parser.add_argument("folder", type=Path, help="where make_real_models.py wrote the models")
    parser.add_argument("names", nargs="*", default=MODELS, help="default: all ten")
    parser.add_argument("--threads", type=measure.integers, default=[1, 2])
    args = parser.parse_args()
    cases = {name: Case(args.folder / name) for name in args.names}

    measure.print_heading()
    rows = [race(args.opdock, case, count) for count in args.threads for case in cases.values()]
    means = measure.means(rows)
    wanted = [("generate", "smollm2"),
              *(("first", name) for name in ("minilm", "piper", "smollm2"))]
    python = [from_python(kind, cases[name], count)
              for kind, name in wanted if name in cases for count in args.threads]
    print(f"\n{'':16} file, MB peak, MB  tenfold: time  memory")
    memory = [growth(args.opdock, case, max(args.threads)) for case in cases.values()]
    measure.save(args.json, PEERS, means=means, rows=rows, python=python, memory=memory)


if __name__ == "__main__":
    main()
