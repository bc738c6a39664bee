#!/usr/bin/python3
"""Writes the small models of tests/data/graphs into a folder: seed_graphs.py graph|onnx FOLDER"""

import sys
from pathlib import Path

import numpy as np

for path in (Path(__file__).parents[1] / "data" / "graphs").glob("*.npz"):
    if (path.stem == "onnx") != (sys.argv[1] == "onnx"):
        continue
    with np.load(path) as archive:
        for member in archive.files:
            case, part = member.split("/", 1)
            if part == "graph" and archive[member].size <= 32768:
                archive[member].tofile(Path(sys.argv[2]) / f"{path.stem}-{case}")
