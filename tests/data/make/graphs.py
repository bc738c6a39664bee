#!/usr/bin/python3
"""Packs folders of recorded graph cases into tests/data/graphs, an archive for each folder.

    graphs.py FOLDER...

A case is a folder with graph.fb and case.json, whose `inputs` and `outputs` map variable names to
.npy files. In the archive it has CASE/graph, CASE/tolerance, CASE/in/NAME and CASE/out/NAME.
"""

import json
import sys
from pathlib import Path

import numpy as np


def pack(folder: Path) -> None:
    arrays = {}
    for description in sorted(folder.glob("*/case.json")):
        home = description.parent
        case = json.loads(description.read_text())
        arrays[f"{home.name}/graph"] = np.fromfile(home / "graph.fb", np.uint8)
        tolerance = [case.get("rtol", 1e-4), case.get("atol", 1e-5)]
        arrays[f"{home.name}/tolerance"] = np.array(tolerance)
        for kind, files in (("in", case["inputs"]), ("out", case["outputs"])):
            for name, file in files.items():
                arrays[f"{home.name}/{kind}/{name}"] = np.load(home / file)
    np.savez_compressed(Path(__file__).parents[1] / "graphs" / folder.name, **arrays)


if __name__ == "__main__":
    for argument in sys.argv[1:]:
        pack(Path(argument))
