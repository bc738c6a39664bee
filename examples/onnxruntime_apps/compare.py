"""Runs two applications on ONNX Runtime and on opdock, unchanged, and compares their answers.

magika names the types of this project's files, and RapidOCR reads drawn pages of text.
"""

import multiprocessing
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

ROOT = Path(__file__).resolve().parents[2]
Answers = list[tuple[Any, float]]  # Each with the application's confidence in it.
ROUNDING = 1e-3  # How far a confidence may move.


def file_types() -> Answers:
    from magika import Magika

    names = subprocess.check_output(["git", "ls-files"], cwd=ROOT, text=True).splitlines()
    results = Magika().identify_paths([ROOT / name for name in names])
    return [((name, str(each.output.label)), each.score) for name, each in zip(names, results)]


def read_pages() -> Answers:
    from PIL import Image, ImageDraw, ImageFont
    from rapidocr_onnxruntime import RapidOCR

    random, reader, answers = np.random.default_rng(0), RapidOCR(), []
    words = "Invoice 2048 total: $13.70 tensor Runtime quickly June 9 (paid) No. 517 kernel".split()
    for _ in range(8):
        page = Image.new("RGB", tuple(random.integers(500, 900, 2)), "white")
        for top in range(30, page.height - 60, 80):
            ImageDraw.Draw(page).text((30, top), " ".join(random.choice(words, 4)), "black",
                                      ImageFont.load_default(int(random.integers(18, 34))))
        lines, _ = reader(np.asarray(page.rotate(random.choice([0, 3, 180]), fillcolor="white")))
        answers += [((box, text), float(confidence)) for box, text, confidence in lines]
    return answers


def answers_of(application: Callable[[], Answers], runtime: str) -> Answers:
    if runtime == "opdock":
        import opdock.onnxruntime
        sys.modules["onnxruntime"] = opdock.onnxruntime
    start = time.perf_counter()
    answers = application()
    print(f"  {runtime}: {time.perf_counter() - start:.1f} s", flush=True)
    is_theirs = "onnxruntime_pybind11_state" in Path("/proc/self/maps").read_text()
    assert is_theirs == (runtime != "opdock")
    return answers


def main() -> None:
    changed = []
    for application in file_types, read_pages:
        print(application.__name__, flush=True)
        with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
            theirs, ours = (pool.apply(answers_of, (application, runtime))
                            for runtime in ("ONNX Runtime", "opdock"))
        differing = [(their, our) for their, our in zip(theirs, ours, strict=True)
                     if their[0] != our[0]]
        gap = max(abs(their[1] - our[1]) for their, our in zip(theirs, ours))
        print(f"  {len(differing)} of {len(ours)} answers differ, and confidences by {gap:.1e}")
        for their, our in differing:
            print(f"  ONNX Runtime says {their}, and opdock {our}")
        if differing or gap > ROUNDING:
            changed.append(application.__name__)
    if changed:
        sys.exit(f"answers or confidences changed in {' and '.join(changed)}")


if __name__ == "__main__":
    main()
