"""check.py FOLDER PLUGIN scores two Parquet tables on two executors, and compares with local runs.

One model is the digits CNN. The other has a node that only PLUGIN, examples/custom_node, supplies.
"""

import sys
from pathlib import Path
from typing import Any

import numpy as np
import opdock
import pyarrow as pa
import pyarrow.parquet as parquet
from pyspark.accumulators import AddingAccumulatorParam
from pyspark.sql import SparkSession

import scoring

EXAMPLES = Path(__file__).resolve().parents[1]
EXECUTORS, CPUS, TASKS = 2, 2, 8


def check(folder: Path, model: Path, plugins: list[Path], inputs: dict[str, Any]) -> None:
    rows = len(next(iter(inputs.values())))
    columns = {name: scoring.to_column(array) for name, array in inputs.items()}
    folder.mkdir(parents=True, exist_ok=True)
    parquet.write_table(pa.table({"id": np.arange(rows), **columns}), folder / "table.parquet")

    with (SparkSession.builder.master(f"local-cluster[{EXECUTORS},{CPUS},1024]")
          .config("spark.task.cpus", CPUS).config("spark.ui.enabled", False)
          .config("spark.ui.showConsoleProgress", False).config("spark.log.level", "ERROR")
          .config("spark.scheduler.minRegisteredResourcesRatio", 1).getOrCreate()) as spark:
        log: Any = spark.sparkContext.accumulator([], AddingAccumulatorParam([]))
        table = spark.read.parquet(str(folder / "table.parquet")).repartition(TASKS)
        scored = scoring.score(table, model, plugins, log)
        scored.write.mode("overwrite").parquet(str(folder / "scored.parquet"))
    scoring.load.cache_clear()

    got = parquet.read_table(folder / "scored.parquet").sort_by("id")
    graph = opdock.Graph.load(model)
    want = graph.run(inputs)
    for output in graph.outputs:
        np.testing.assert_allclose(scoring.to_array(got[output.name].combine_chunks(), output),
                                   want[output.name], atol=1e-6)
    processes, threads, loads = map(set, zip(*log.value))
    assert (len(log.value), len(processes), threads, loads) == (TASKS, EXECUTORS, {CPUS}, {1}), log
    print(f"{model.parent.name}: {rows} rows agree with a local run. {TASKS} tasks ran on {CPUS} "
          f"threads in {EXECUTORS} processes, each of which loaded the model once.")


def main() -> None:
    folder, plugin = map(Path, sys.argv[1:])
    images = np.tile(np.load(EXAMPLES / "digits/images.npy").astype(np.float32), (300, 1, 1, 1))
    check(folder / "digits", EXAMPLES / "digits/model.onnx", [], {"images": images})
    check(folder / "custom_node", EXAMPLES / "custom_node/model.onnx", [plugin],
          {"x": np.linspace(-4, 4, 100_000, dtype=np.float32)})


if __name__ == "__main__":
    main()
