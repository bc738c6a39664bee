"""Writes tests/data/arrays/numpy: files as NumPy saves them, and how it prints some of them."""

import pickle
import zipfile
from pathlib import Path
from typing import Any

import numpy as np

FOLDER = Path(__file__).resolve().parent.parent / "arrays" / "numpy"
TYPES = ["?", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8"]


def save(name: str, array: Any, version: int = 1) -> None:
    with open(FOLDER / f"{name}.npy", "wb") as file:
        np.lib.format.write_array(file, np.asanyarray(array), (version, 0), allow_pickle=True)


def readable() -> None:
    """Unless its name says otherwise, each array counts from 0 to 23 in shape [2, 3, 4]."""
    counting = np.arange(24).reshape(2, 3, 4)
    for version in (1, 2, 3):
        save(f"version{version}", counting.astype("f4"), version)
    save("fortran", np.asfortranarray(counting.astype(">f8")))
    save("rank0", np.int64(-7))
    save("empty", np.zeros((2, 0, 3), "f4"))
    little: dict[str, Any] = {np.dtype(t).name: counting.astype("<" + t) for t in TYPES}
    big: dict[str, Any] = {np.dtype(t).name: counting.astype(">" + t) for t in TYPES}
    np.savez(FOLDER / "little_endian.npz", **little)
    np.savez_compressed(FOLDER / "big_endian_compressed.npz", **big)
    np.savez(FOLDER / "no_arrays.npz")
    limit = zipfile.ZIP64_LIMIT
    setattr(zipfile, "ZIP64_LIMIT", 16)  # So that a small archive has the records of a huge one.
    names: dict[str, Any] = {"größe/x:0": little["float32"]}
    np.savez(FOLDER / "zip64.npz", **names)
    setattr(zipfile, "ZIP64_LIMIT", limit)


def refused() -> None:
    save("objects", np.array([{}, 1], object))
    save("structured", np.zeros(2, [("a", "f4"), ("b", "i2")]))
    save("complex", np.zeros(2, "c8"))
    save("text", np.array(["a"]))
    (FOLDER / "pickle.npy").write_bytes(pickle.dumps([1, 2], 4))


def printed() -> None:
    """Each array of printed.npz, in the order of their names, with a line of dashes after it."""
    draw = np.random.default_rng(1)
    arrays: dict[str, Any] = {
        "bools": np.array([[True, False], [True, True]]),
        "empty": np.zeros((0, 3)),
        "exponents": np.array([1e-200, 1.5, np.nan, -np.inf]),
        "floats": np.array([[0.1, -2.5, 30], [np.nan, np.inf, -0.0]], "f4"),
        "halves": np.array([0.1, 3.14, 60], "f2"),
        "integers": np.array([-(2**63), 2**63 - 1]),
        "rank0": np.float32(3),
        "rank3": np.arange(12, dtype="u1").reshape(2, 2, 3),
        "scientific": np.array([1e-5, 1 / 3, 2e9], "f4"),
        "summarised": np.arange(1120, dtype="i2").reshape(8, 2, 70),
        "unsigned": np.array([2**64 - 1, 0], "u8"),
        "wrapped32": draw.uniform(-9, 9, (2, 9)).astype("f4"),
        "wrapped64": draw.uniform(1, 9, 20),
    }
    np.savez_compressed(FOLDER / "printed.npz", **arrays)
    (FOLDER / "printed.txt").write_text("".join(f"{array}\n---\n" for array in arrays.values()))


if __name__ == "__main__":
    FOLDER.mkdir(parents=True, exist_ok=True)
    readable()
    refused()
    printed()
