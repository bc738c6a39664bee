#!/usr/bin/env python3
"""Times the models of make_models.py in opdock and ONNX Runtime, and measures opdock's memory.

A speed-up is the peer's time over opdock's. Every run of opdock checks its output against ND4J's.
Peak memory is the whole process's, from GNU time.
"""

import json
import tempfile
from pathlib import Path

import numpy as np

import measure
from measure import Row

MODELS = ["resnet18", "resnet18_api", "minilm", "mobilenet", "lstm"]
FIXED_BATCH = ["resnet18"]  # ND4J's importer wrote the batch size into the graph.
SECONDS_PER_TURN = 0.5  # As long as `opdock run --time` takes.


class Model:
    def __init__(self, folder: Path, opdock: Path) -> None:
        self.folder, self.opdock = folder, opdock
        self.case = json.loads((folder / "case.json").read_text())

    def command(self, arrays: Path, threads: int) -> list[object]:
        """Runs the model on the inputs in a folder, and checks it against the outputs there."""
        words: list[object] = [self.opdock, "run", self.folder / "graph.fb", "--threads", threads,
                               "--rtol", self.case["rtol"], "--atol", self.case["atol"]]
        for flag, files in (("-i", self.case["inputs"]), ("--expect", self.case["outputs"])):
            for name, file in files.items():
                words += [flag, f"{name}={arrays / file}"]
        return words

    def seconds(self, arrays: Path, threads: int) -> float:
        return measure.warm_seconds(self.command(arrays, threads))

    def peak_bytes(self, arrays: Path, threads: int) -> int:
        return measure.peak_bytes(self.command(arrays, threads))

    def onnxruntime_seconds(self, threads: int) -> float:
        session = measure.onnx_session(self.folder / "model.onnx", threads)
        inputs = {name: np.load(self.folder / file) for name, file in self.case["inputs"].items()}
        with measure.pinned(threads):
            return measure.best_seconds(lambda: session.run(None, inputs), SECONDS_PER_TURN)

    def nd4j_seconds(self, threads: int) -> float:
        done = measure.nd4j("Run", self.folder, 3, ND4J_VERSION=self.case["nd4j"],
                            **measure.fastest_nd4j(threads))
        return measure.figure(done, "best_seconds")


def speed(model: Model, counts: list[int], rounds: int, with_nd4j: bool) -> list[Row]:
    """opdock and ONNX Runtime take turns, so that a busy moment does not favour either."""
    name = model.folder.name
    theirs: list[Row] = []
    rows = []
    for threads in counts:
        ours = []
        for _ in range(rounds):
            theirs.append({"name": name, "peer": "onnxruntime", "threads": threads,
                           "seconds": model.onnxruntime_seconds(threads)})
            ours.append(model.seconds(model.folder, threads))
        row = measure.compare(name, "models", threads, min(ours), theirs)
        if with_nd4j:
            row["nd4j_seconds"] = seconds = model.nd4j_seconds(threads)
            print(f"{'':51} {seconds * 1e6:12.2f} {seconds / min(ours):8.2f}  (nd4j)", flush=True)
        rows.append(row)
    return rows


def scaling(model: Model, threads: int, rounds: int) -> Row:
    """Peak memory beside the file's size, and the growth of time and memory with the batch."""
    name, size = model.folder.name, (model.folder / "graph.fb").stat().st_size
    peak = model.peak_bytes(model.folder, threads)
    row: Row = {"name": name, "threads": threads, "file_bytes": size, "peak_bytes": peak}
    line = f"{name:14} {size / 1e6:8.1f} {peak / 1e6:8.1f} {peak / size:11.2f}"
    if name not in FIXED_BATCH:
        with tempfile.TemporaryDirectory() as temporary:
            larger = Path(temporary)
            for file in (*model.case["inputs"].values(), *model.case["outputs"].values()):
                np.save(larger / file, np.concatenate([np.load(model.folder / file)] * 10))
            one, ten = (min(model.seconds(arrays, threads) for _ in range(rounds))
                        for arrays in (model.folder, larger))
            row["tenfold_time"] = ten / one
            row["tenfold_memory"] = model.peak_bytes(larger, threads) / peak
        line += f" {row['tenfold_time']:16.2f} {row['tenfold_memory']:7.2f}"
    print(line, flush=True)
    return row


def main() -> None:
    parser = measure.options(__doc__)
    parser.add_argument("folder", type=Path, help="where make_models.py wrote the models")
    parser.add_argument("names", nargs="*", default=MODELS, help="default: all five")
    parser.add_argument("--threads", type=measure.integers, default=[1, 2])
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--nd4j", action="store_true", help="time ND4J as well")
    args = parser.parse_args()
    models = [Model(args.folder / name, args.opdock) for name in args.names]

    measure.print_heading()
    rows = [row for model in models for row in speed(model, args.threads, args.rounds, args.nd4j)]
    means = measure.means(rows)
    print(f"\n{'':14} file, MB peak, MB peak / file  10x batch: time  memory")
    memory = [scaling(model, max(args.threads), args.rounds) for model in models]
    measure.save(args.json, ["onnxruntime"], means=means, rows=rows, memory=memory)


if __name__ == "__main__":
    main()
