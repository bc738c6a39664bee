#!/usr/bin/env python3
"""Runs seeded random ONNX models through opdock, fused and not, and compares the results with those
of ONNX Runtime and of ONNX's reference. A model passes if it agrees with either."""

import argparse
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import onnx

from draft import RECIPES, SMOOTH
from oracles import STRUCTURAL, Case, draw


def verdict_on(case: Case, opdock: str, folder: Path) -> tuple[str, str]:
    onnx.save(case.model, folder / "model.onnx")
    command = [opdock, "run", str(folder / "model.onnx"), "--save", str(folder / "out.npz")]
    for name, array in case.draft.feeds.items():
        np.save(folder / name, array.astype("f") if array.dtype.name == "bfloat16" else array)
        command += ["-i", f"{name}={folder / name}.npy"]
    for flags in (list[str](), ["--no-fuse"]):
        done = subprocess.run(command + flags, capture_output=True, text=True, timeout=60)
        if done.returncode != 0:
            return "failed", f"exit {done.returncode}: {done.stderr.strip()}"
        with np.load(folder / "out.npz") as results:
            got = [results[name] for name in case.draft.outputs]
        problems = {name: case.difference(got, want) for name, want in case.answers.items()}
        text = "; ".join(f"by {name}, {problem}" for name, problem in problems.items() if problem)
        if all(problems.values()):
            return "failed", " ".join([*flags, text])
    agreeing = " and ".join(name for name, problem in problems.items() if not problem)
    return f"agreed with {agreeing}" + ", against the other" * bool(text), text


def check(options: argparse.Namespace, seed: int) -> tuple[str, str]:
    """Every third round of the ops has more nodes after each that allows it."""
    ops = options.only or sorted(RECIPES)
    op = ops[seed % len(ops)]
    is_chain = seed // len(ops) % 3 == 2 and op in SMOOTH + STRUCTURAL[:3]
    case = draw(op, seed, followers=(1 + seed % 4) * is_chain)
    if case is None:
        return "not drawn", f"{op} (seed {seed})"
    with tempfile.TemporaryDirectory() as folder:
        verdict, text = verdict_on(case, options.opdock, Path(folder))
    if text and options.show:
        text += "\n" + onnx.printer.to_text(case.model.graph)[:options.show]
    return verdict, text and f"{case.label}: {text}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--opdock", default="build/release/bin/opdock")
    parser.add_argument("--count", type=int, default=6000)
    parser.add_argument("--seed", type=int, default=0, help="of the first model")
    parser.add_argument("--only", nargs="+", metavar="OP", help="draw only these ops")
    parser.add_argument("--all", action="store_true", help="also list where one oracle disagrees")
    parser.add_argument("--show", type=int, default=0, metavar="N",
                        help="print N characters of each model that is listed")
    options = parser.parse_args()
    verdicts: Counter[str] = Counter()
    with ProcessPoolExecutor() as pool:
        seeds = range(options.seed, options.seed + options.count)
        for verdict, text in pool.map(partial(check, options), seeds, chunksize=20):
            verdicts[verdict] += 1
            if text and (options.all or verdict == "failed"):
                print(f"{verdict}: {text}", flush=True)
    for verdict, count in verdicts.most_common():
        print(f"{count:6} {verdict}")
    sys.exit(1 if verdicts["failed"] else 0)


if __name__ == "__main__":
    main()
