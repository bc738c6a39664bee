"""What the benchmarks share: clocks, calling opdock and ND4J, options and reports."""

import argparse
import contextlib
import json
import os
import statistics
import subprocess
import sys
import time
from importlib import metadata
from pathlib import Path
from typing import Any, Callable, Iterator, Sequence

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
Row = dict[str, Any]


def best_seconds(call: Callable[[], object], budget: float) -> float:
    """The least time of one call, over at least two batches of about 100 microseconds."""
    def batch(count: int) -> float:
        start = time.perf_counter()
        for _ in range(count):
            call()
        return (time.perf_counter() - start) / count

    best, deadline = batch(1), time.perf_counter() + budget
    while True:
        best = min(best, batch(max(1, int(100e-6 / best))))
        if time.perf_counter() > deadline:
            return best


@contextlib.contextmanager
def pinned(threads: int) -> Iterator[None]:
    """Keeps the calling thread and a peer's pool on different CPUs.

    Left alone, Linux can run two spinning threads on one CPU for a whole measurement.
    """
    allowed, caller = os.sched_getaffinity(0), os.getpid()
    cpus = sorted(allowed)[-threads:]
    if len(cpus) > 1:
        for thread in map(int, os.listdir("/proc/self/task")):
            with contextlib.suppress(ProcessLookupError):
                os.sched_setaffinity(thread, cpus[:1] if thread == caller else cpus[1:])
    try:
        yield
    finally:
        os.sched_setaffinity(0, allowed)


def run(*command: object, **env: str) -> subprocess.CompletedProcess[str]:
    """Runs a command with its output captured. If it fails, so does the benchmark."""
    words = [str(word) for word in command]
    done = subprocess.run(words, env={**os.environ, **env}, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{' '.join(words)} failed:\n{done.stdout[-2000:]}{done.stderr[-4000:]}")
    return done


def warm_seconds(command: Sequence[object]) -> float:
    """The best time that one of opdock's commands reports with --time."""
    return figure(run(*command, "--time"), "best_seconds")


def peak_bytes(command: Sequence[object]) -> int:
    """The peak memory of a command's whole process, from GNU time."""
    return 1024 * int(figure(run("time", "--format=peak_kib=%M", *command), "peak_kib"))


def nd4j(*arguments: object, **env: str) -> subprocess.CompletedProcess[str]:
    """Runs a program of the nd4j folder."""
    return run(HERE / "nd4j/run.sh", *arguments, **env)


def fastest_nd4j(threads: int) -> dict[str, str]:
    """The environment that selects ND4J's fastest build for this CPU."""
    isa = "avx512" if "avx512bw" in cpu_field("flags") else "avx2"
    return {"OMP_NUM_THREADS": str(threads), "ND4J_BUILD": f"linux-x86_64-onednn-{isa}"}


def onnx_session(model: Path | bytes, threads: int) -> Any:
    import onnxruntime

    settings = onnxruntime.SessionOptions()
    settings.intra_op_num_threads, settings.inter_op_num_threads = threads, 1
    return onnxruntime.InferenceSession(model, settings, providers=["CPUExecutionProvider"])


def figure(done: subprocess.CompletedProcess[str], name: str) -> float:
    """The number that a command printed as name=number."""
    return float((done.stdout + done.stderr).rsplit(f"{name}=", 1)[1].split()[0])


def cpu_field(name: str) -> str:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    return next((line.split(":", 1)[1].strip() for line in lines if line.startswith(name)), "")


def compare(name: str, group: str, threads: int, seconds: float, peers: Sequence[Row]) -> Row:
    """Prints and returns our time beside the fastest peer's.

    A thread count is a limit, so a peer that is faster on fewer threads counts with that time.
    """
    best: dict[str, float] = {}
    for row in sorted(peers, key=lambda row: float(row["seconds"])):
        if row["name"] == name and row["threads"] <= threads:
            best.setdefault(row["peer"], row["seconds"])
    if not best:
        sys.exit(f"none of the chosen peers runs {name}")
    peer = next(iter(best))
    speedup = best[peer] / seconds
    print(f"{name:30} {threads:7} {seconds * 1e6:12.2f} {best[peer] * 1e6:12.2f} "
          f"{speedup:8.2f}  {peer}", flush=True)
    return {"name": name, "group": group, "threads": threads, "seconds": seconds,
            "peers": best, "speedup": speedup}


def print_heading() -> None:
    print(f"{'':30} threads {'opdock, us':>12} {'peer, us':>12} speed-up  fastest peer")


def means(rows: Sequence[Row]) -> list[Row]:
    """Prints and returns the geometric mean and the worst speed-up of each group."""
    result = []
    for group, threads in dict.fromkeys((row["group"], row["threads"]) for row in rows):
        values = [r["speedup"] for r in rows if (r["group"], r["threads"]) == (group, threads)]
        mean = statistics.geometric_mean(values)
        print(f"{group}, threads={threads}: geometric mean {mean:.2f}, "
              f"worst {min(values):.2f}, rows {len(values)}")
        result.append({"group": group, "threads": threads, "rows": len(values),
                       "speedup": mean, "worst": min(values)})
    return result


def options(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--opdock", type=Path, default=ROOT / "build/release/bin/opdock")
    parser.add_argument("--json", type=Path, help="write the figures to this file too")
    return parser


def integers(text: str) -> list[int]:
    return [int(word) for word in text.split(",")]


def save(path: Path | None, packages: Sequence[str], **tables: Sequence[Row]) -> None:
    """Writes tables as JSON, a row a line, after the machine and the peers' versions."""
    if path is None:
        return
    cpu = f"{cpu_field('model name')}, family {cpu_field('cpu family')}, model {cpu_field('model')}"
    machine = {"cpu": cpu,
               "cores": len(os.sched_getaffinity(0)),
               "versions": {package: metadata.version(package) for package in packages}}
    parts = [f'"machine": {json.dumps(machine)}']
    for name, rows in tables.items():
        short = json.loads(json.dumps(rows), parse_float=lambda text: float(f"{float(text):.4g}"))
        parts.append(f'"{name}": [\n' + ",\n".join(json.dumps(row) for row in short) + "\n]")
    path.write_text("{\n" + ",\n".join(parts) + "\n}\n")
