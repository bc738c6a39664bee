#!/usr/bin/env python3
"""Times opdock beside the fastest peer on each row of rows.py.

A speed-up is the peer's time over opdock's. Results are checked before their times count.
"""

import json
import os
import re
import sys
import tempfile
from pathlib import Path

import numpy as np

import measure
from measure import HERE, Row
from peers import PEERS
from rows import CHAINS, CONVS, NAMES, RANDOM, UNARY, Case

COMMANDS = {
    "copy": "transform_same/copy a", "add": "pairwise/add a b", "pow": "pairwise/pow a b",
    "add_transposed": "pairwise/add a b", "scalar_mul": "scalar/multiply a --scalar=1.5",
    "add_row": "broadcast/add a b --axes=1", "add_col": "broadcast/add a b --axes=0",
    **{op: f"transform_strict/{op} a" for op in UNARY},
    "sum": "reduce_same/sum a", "max": "reduce_same/max a", "argmax": "index_reduce/arg_max a",
    "var": "summary_stats/variance a --params=0",
    "euclidean": "reduce3/euclidean_distance a b --axes=1",
    "cosine": "reduce3/cosine_similarity a b --axes=1",
    "uniform": "random/uniform --seed=1", "normal": "random/gaussian --seed=1",
    "matmul": "matmul a b",
}


def arguments(c: Case, folder: str) -> list[str]:
    """Saves the case's inputs, and returns opdock's arguments."""
    a, b = c.a, c.b.T if c.op == "add_transposed" else c.b
    if c.op in CHAINS:
        a, b = a.ravel(), b.ravel()
        words = ["run", f"{HERE}/chains/{c.op}.fb", "-i", f"a={folder}/a.npy",
                 "-i", f"b={folder}/b.npy"]
    elif c.op in CONVS:  # Channels last, with YXIO weights.
        a = a.transpose(0, 2, 3, 1).copy()
        b = b.transpose((2, 3, 1, 0) if c.groups == 1 else (2, 3, 0, 1)).copy()
        iargs = [*b.shape[:2], c.stride, c.stride, c.pad, c.pad, 1, 1, 0, 1, 0]
        words = ["exec", "conv2d" if c.groups == 1 else "depthwise_conv2d", "a", "b",
                 "--iargs=" + ",".join(map(str, iargs))]
    else:
        words = ["exec", *COMMANDS[c.reduction or c.op].split()]
        if c.axis is not None:
            words.append(f"--axes={c.axis}")
        if c.op in RANDOM:
            words.append("--shape={},{}".format(*a.shape))
    np.save(f"{folder}/a.npy", a)
    np.save(f"{folder}/b.npy", b)
    return [f"{folder}/{word}.npy" if word in ("a", "b") else word for word in words]


def our_seconds(opdock: Path, name: str, threads: int) -> float:
    case = Case(name)
    with tempfile.TemporaryDirectory() as folder:
        done = measure.run(opdock, *arguments(case, folder), "--time", f"--threads={threads}",
                           "--save", f"{folder}/out.npz")
        with np.load(f"{folder}/out.npz") as saved:
            result = saved[saved.files[0]]
    if case.op in CONVS:
        result = result.transpose(0, 3, 1, 2)
    if not case.is_correct(result.reshape(case.out.shape)):
        sys.exit(f"opdock's result is wrong: {name}, threads={threads}")
    return measure.figure(done, "best_seconds")


def peer_rows(peer: str, threads: int, names: list[str]) -> list[Row]:
    """Each peer has a process to itself, so that thread pools cannot compete."""
    if peer == "nd4j":
        names = [name for name in names if not name.startswith("conv")]
        done = measure.nd4j("Peers", *names, **measure.fastest_nd4j(threads))
    else:
        limits = {f"{pool}_NUM_THREADS": str(threads) for pool in ("OMP", "OPENBLAS", "MKL")}
        done = measure.run(sys.executable, HERE / "peers.py", peer, threads, *names, **limits)
    sys.stderr.write(done.stderr)
    return list(json.loads(done.stdout))


def group_of(name: str) -> str:
    op, dtype, size = name.split("/")
    return "conv" if op in CONVS else op if op == "matmul" else f"{dtype}/{size}"


def main() -> None:
    parser = measure.options(__doc__)
    parser.add_argument("--filter", default="/f32/(4096|262144|16777216)$|^conv",
                        help="a regular expression that picks rows (default: %(default)s)")
    parser.add_argument("--threads", type=measure.integers, default=[1, 2])
    parser.add_argument("--peers", default=",".join([*PEERS, "nd4j"]), help="default: %(default)s")
    args = parser.parse_args()
    names = [name for name in NAMES if re.search(args.filter, name)]
    chosen = args.peers.split(",")
    packages = [peer for peer in chosen if peer != "nd4j"]
    if not names:
        parser.error(f"no row matches {args.filter}")
    if unknown := set(packages) - set(PEERS):
        parser.error(f"unknown peers: {', '.join(unknown)}")
    for setting in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):  # These would handicap the peers.
        os.environ.pop(setting, None)

    # opdock and the Python peers get two turns each, some minutes apart. ND4J's one is long.
    theirs: list[Row] = []
    ours: dict[tuple[str, int], list[float]] = {
        (name, threads): [] for name in names for threads in args.threads}
    for turn in (chosen, packages):
        theirs += [row for threads in args.threads for peer in turn
                   for row in peer_rows(peer, threads, names)]
        for (name, threads), times in ours.items():
            times.append(our_seconds(args.opdock, name, threads))
    measure.print_heading()
    rows = [measure.compare(name, group_of(name), threads, min(times), theirs)
            for (name, threads), times in ours.items()]
    measure.save(args.json, packages, means=measure.means(rows), rows=rows)


if __name__ == "__main__":
    main()
