#!/usr/bin/env python3
"""Times calls from Python and Java beside their peers, and follows memory over a million calls.

It needs a Python with opdock and onnxruntime, the jar, and the target bench_c_memory.
"""

import contextlib
import os
import sys
from pathlib import Path
from typing import Any, Callable

import numpy as np
import opdock

import measure

DIGITS = measure.ROOT / "examples/digits"
JAR = measure.ROOT / f"core/bindings/java/target/opdock-{opdock.__version__}.jar"
CALLS = 1_000_000


def row(name: str, ours: float, peer: str, theirs: float, most: float) -> measure.Row:
    ratio = ours / theirs
    print(f"{name:34} {ours * 1e6:9.2f} us, {peer} {theirs * 1e6:.2f} us: {ratio:.3f} of its time, "
          f"{'within' if ratio <= most else 'MISSES'} {most:.2f}", flush=True)
    return {"name": name, "seconds": ours, "peers": {peer: theirs}}


def race(name: str, ours: Callable[[], Any], peer: str, theirs: Callable[[], Any],
         most: float) -> measure.Row:
    np.testing.assert_allclose(ours(), theirs(), rtol=1e-4, atol=1e-5)
    turns = [[measure.best_seconds(call, 0.2) for call in (ours, theirs)] for _ in range(5)]
    our_best, their_best = np.min(turns, axis=0)
    return row(name, our_best, peer, their_best, most)


def small_ops() -> list[measure.Row]:
    x, out = np.linspace(0, 1, 16, dtype=np.float32), np.empty(16, np.float32)
    tanh, add, total = opdock.op("tanh"), opdock.op("add"), opdock.op("reduce_same/sum")
    scaled, fused = opdock.op("scalar/multiply"), opdock.compose(lambda x, y: np.tanh(x * y + 1))
    pairs: dict[str, tuple[Callable[[], Any], Callable[[], Any]]] = {
        "tanh(x)": (lambda: tanh(x), lambda: np.tanh(x)),
        "add(x, x)": (lambda: add(x, x), lambda: np.add(x, x)),
        "add(x, x, out=)": (lambda: add(x, x, out=out), lambda: np.add(x, x, out=out)),
        "multiply(x, scalar=)": (lambda: scaled(x, scalar=0.5), lambda: np.multiply(x, 0.5)),
        "sum(x, axes=)": (lambda: total(x, axes=[0]), lambda: np.add.reduce(x, 0)),
        "tanh(x * x + 1), composed": (lambda: fused(x, x), lambda: np.tanh(x * x + 1)),
    }
    return [race(name, ours, "NumPy", theirs, 4) for name, (ours, theirs) in pairs.items()]


def silero(model: Path, threads: int) -> measure.Row:
    feed = {"input": np.random.default_rng(0).normal(0, 0.1, (1, 576)).astype(np.float32),
            "state": np.zeros((2, 1, 128), np.float32), "sr": np.array(16000)}
    graph, session = opdock.Graph.load(model), measure.onnx_session(model, threads)
    with measure.pinned(threads):
        return race(f"silero_vad, threads={threads}",
                    lambda: graph.run(feed, threads=threads)["output"],
                    "ONNX Runtime", lambda: session.run(None, feed)[0], 1)


def imports() -> measure.Row:
    script = ("import numpy, time; start = time.perf_counter(); import {}; "
              "print(f'seconds={{time.perf_counter() - start}}')")
    turns = [[measure.figure(measure.run(sys.executable, "-c", script.format(name)), "seconds")
              for name in ("opdock", "onnxruntime")] for _ in range(20)]
    ours, theirs = np.min(turns, axis=0)
    return row("import, after NumPy's", ours, "ONNX Runtime", theirs, 1 / 3)


def warm_java(threads: int) -> measure.Row:
    done = measure.nd4j("Warm", DIGITS, CLASSPATH=str(JAR), **measure.fastest_nd4j(threads))
    return row(f"digits from Java, threads={threads}", measure.figure(done, "opdock_seconds"),
               "ND4J", measure.figure(done, "nd4j_seconds"), 0.1)


def python_kilobytes() -> list[int]:
    graph, x = opdock.Graph.load(DIGITS / "graph.fb"), np.zeros((1, 1, 8, 8), np.float32)
    called_back = opdock.compose(lambda x: opdock.callback(np.abs, x * 2))
    readings = []
    for call in range(1, CALLS + 1):
        graph.run({"images": called_back(opdock.op("tanh")(x))})
        with contextlib.suppress(opdock.Error):
            graph.run({})
        if call % (CALLS // 10) == 0:
            pages = int(Path("/proc/self/statm").read_text().split()[1])
            readings.append(pages * os.sysconf("SC_PAGESIZE") // 1000)
    return readings


def memory(bench_c_memory: Path) -> list[measure.Row]:
    """Each round has a lookup, an op, a run of the digits model, and a run that fails."""
    def printed(*command: object) -> list[int]:
        return [int(word) for word in measure.run(*command).stdout.split()]

    # A heap that is resident from the start cannot hide native growth, nor pass for it.
    java = ["java", "-Xms64m", "-Xmx64m", "-XX:+AlwaysPreTouch", "-cp", JAR,
            measure.HERE / "Memory.java", DIGITS / "graph.fb", CALLS]
    readings = {"C": printed(bench_c_memory, DIGITS / "graph.fb", CALLS),
                "Python": python_kilobytes(),
                "Java, closing": printed(*java, "close"),
                "Java, never closing": printed(*java, "drop")}
    for name, kilobytes in readings.items():
        print(f"{name:20} MB after each tenth:", *(f"{each / 1000:.1f}" for each in kilobytes))
    return [{"name": name, "kilobytes": kilobytes} for name, kilobytes in readings.items()]


def main() -> None:
    parser = measure.options(__doc__)
    parser.add_argument("silero_vad", type=Path, help="the ONNX file of Silero VAD")
    parser.add_argument("--only-python", action="store_true", help="leave out Java and memory")
    args = parser.parse_args()
    rows = [*small_ops(), silero(args.silero_vad, 1), silero(args.silero_vad, 2), imports()]
    if not args.only_python:
        rows += [warm_java(1), warm_java(2), *memory(args.opdock.with_name("bench_c_memory"))]
    measure.save(args.json, ["numpy", "onnxruntime"], rows=rows)


if __name__ == "__main__":
    main()
