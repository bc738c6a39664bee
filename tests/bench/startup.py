#!/usr/bin/env python3
"""Times process start to first result, for one image of examples/digits, in opdock and ND4J.

opdock's time is that of the whole process, exit included. ND4J's is the JVM's uptime when the
result is ready, with the program compiled beforehand. Each is the best of several starts.
"""

import json
import tempfile
import time
from pathlib import Path

import numpy as np

import measure

DIGITS = measure.ROOT / "examples/digits"


def our_seconds(opdock: Path, folder: Path) -> float:
    start = time.perf_counter()
    measure.run(opdock, "run", DIGITS / "graph.fb", "-i", f"images={folder}/image.npy",
                "-o", "probabilities")
    return time.perf_counter() - start


def main() -> None:
    args = measure.options(__doc__).parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        np.save(folder / "image.npy", np.load(DIGITS / "images.npy")[:1])
        (folder / "graph.fb").symlink_to(DIGITS / "graph.fb")
        (folder / "case.json").write_text(json.dumps(
            {"inputs": {"images": "image.npy"}, "outputs": {"probabilities": "nd4j.npy"}}))
        theirs = min(measure.figure(measure.nd4j("Run", folder, 0, folder), "first_result_seconds")
                     for _ in range(3))
        ours = min(our_seconds(args.opdock, folder) for _ in range(30))
        measure.run(args.opdock, "run", DIGITS / "graph.fb", "-i", f"images={folder}/image.npy",
                    "--expect", f"probabilities={folder}/nd4j.npy", "--atol=1e-5")
    print(f"opdock {ours * 1e3:.1f} ms, ND4J {theirs * 1e3:.0f} ms: {theirs / ours:.0f}x sooner")
    measure.save(args.json, [], rows=[
        {"name": "digits", "seconds": ours, "peers": {"nd4j": theirs}, "speedup": theirs / ours}])


if __name__ == "__main__":
    main()
