"""Scores a Spark DataFrame with a model, batch by batch, on the executors.

Each input of the model is the column of that name: a number in each row, or a flat list that fills
the input's other axes. Each output becomes a further column of that kind.
"""

import functools
import math
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import opdock
import pyarrow as pa
from pyspark import SparkFiles, TaskContext
from pyspark.sql import DataFrame
from pyspark.sql.pandas.types import from_arrow_type
from pyspark.sql.types import StructField, StructType


@functools.cache
def load(model: str, plugins: tuple[str, ...]) -> opdock.Graph:
    """Spark reuses its Python workers, so this runs once in each. That takes a module: a function
    of the main script would be sent anew with each task, and its cache with it."""
    for plugin in plugins:
        opdock.load_plugin(SparkFiles.get(plugin))
    return opdock.Graph.load(SparkFiles.get(model))


def row_shape(variable: opdock.Variable) -> list[int]:
    sizes = [size for size in (variable.shape or ())[1:] if isinstance(size, int)]
    if variable.shape is None or len(sizes) != len(variable.shape) - 1:
        raise ValueError(f"'{variable.name}' needs a batch axis and then fixed sizes, "
                         f"but has shape {variable.shape}")
    return sizes


def to_array(column: pa.Array, variable: opdock.Variable) -> Any:
    """A view of Arrow's memory. It refuses nulls, and lists of another length."""
    shape, values = row_shape(variable), column
    if shape:
        values = column.cast(pa.list_(column.type.value_type, math.prod(shape))).flatten()
    if column.null_count or values.null_count:
        raise ValueError(f"the column '{variable.name}' holds a null")
    return values.to_numpy(zero_copy_only=False).reshape(len(column), *shape)


def to_column(array: Any) -> pa.Array:
    values = pa.array(array.reshape(-1))
    if array.ndim == 1:
        return values
    return pa.ListArray.from_arrays(np.arange(len(array) + 1) * math.prod(array.shape[1:]), values)


def score(frame: DataFrame, model: Path, plugins: Sequence[Path] = (),
          log: Any = None) -> DataFrame:
    """Ships the files, and adds the model's outputs to the frame. An accumulator of lists, as
    `log`, gets each task's process, its threads, and how often that has loaded a model."""
    context = frame.sparkSession.sparkContext
    context.addPyFile(__file__)
    for file in model, *plugins:
        context.addFile(str(file))
    files = model.name, tuple(plugin.name for plugin in plugins)
    outputs = load(*files).outputs

    def score_batches(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        task = TaskContext.get()
        assert task is not None
        graph, threads = load(*files), max(1, int(task.cpus()))
        if log is not None:
            log.add([(os.getpid(), threads, load.cache_info().misses)])
        for batch in batches:
            inputs = {each.name: to_array(batch[each.name], each) for each in graph.inputs}
            for name, array in graph.run(inputs, threads=threads).items():
                batch = batch.append_column(name, to_column(array))
            yield batch

    added = [StructField(each.name, from_arrow_type(
        to_column(np.empty([0, *row_shape(each)], each.dtype)).type)) for each in outputs]
    return frame.mapInArrow(score_batches, StructType(frame.schema.fields + added))
