"""Finding and calling ops."""

import pickle
import pydoc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import opdock
from opdock import op

X = np.arange(6, dtype="f4").reshape(2, 3)


def test_an_op_is_found_in_each_way():
    tanh = op("transform_strict", 29)
    assert (tanh.category, tanh.number, tanh.name) == ("transform_strict", 29, "tanh")
    assert tanh == op("transform_strict/29") == op("transform_strict", "tanh") != op("cos")
    assert len({tanh, op("transform_strict", np.int64(29)), pickle.loads(pickle.dumps(tanh))}) == 1
    assert tanh in opdock.ops() and tanh.plugin in opdock.plugins()
    assert op("transform_strict", 0) == op("transform_same/abs")
    assert_allclose(tanh(X), np.tanh(X), rtol=1e-6)


@pytest.mark.parametrize("key, cause", [
    (["matmull"], "matmul"), (["pairwise", 60], "retired"), (["strict", 1], "strict"),
    (["pairwise", 10 ** 30], "pairwise"), (["\udcff\0"], r"\\xff\\x00"),
])
def test_a_failed_lookup_says_why(key, cause):
    with pytest.raises(opdock.OpNotFound, match=cause):
        op(*key)


@pytest.mark.parametrize("name, inputs, arguments, want", [
    ("reduce_same/sum", [X], dict(axes=[1], keep_dims=True), X.sum(1, keepdims=True)),
    ("reduce_same/sum", [X], dict(axes=np.int8(0), threads=1), X.sum(0)),
    ("reduce_same/sum", [X], dict(axes=None), X.sum()),
    ("scalar/add", [X], dict(scalar=0.5), X + 0.5),
    ("scalar/add", [np.uint64([1])], dict(scalar=2 ** 63 + 2), np.uint64([2 ** 63 + 3])),
    ("clipbyvalue", [X], dict(params=(1, 4)), X.clip(1, 4)),
    ("permute", [X], dict(iargs=np.array([1, 0])), X.T),
    ("cast", [X], dict(dargs=np.int8), X.astype("i1")),
    ("random/uniform", [], dict(shape=1, from_=2, to=2), np.float32([2])),
    ("multiply", [X, 0.5], {}, X * 0.5),
    ("onnx.Where", [X > 1, 0.5, X], {}, np.where(X > 1, np.float32(0.5), X)),
    ("onnx.Clip", [X, None, 2.0], {}, X.clip(None, 2)),
    ("onnx.ReduceSum", [X], dict(axes=(0,), keepdims=False), X.sum(0)),
    ("onnx.Einsum", [X, X], dict(equation="ij,kj->ik"), X @ X.T),
    ("onnx.ConstantOfShape", [[2]], dict(value=np.int16([7])), np.int16([7, 7])),
])
def test_each_kind_of_argument_reaches_the_op(name, inputs, arguments, want):
    assert_array_equal(op(name)(*inputs, **arguments), want, strict=True)


def test_a_seed_repeats_the_draws():
    uniform = op("random/uniform")
    first = uniform(shape=(2, 4), dtype=np.float64, seed=2 ** 64 - 1)
    assert (first.shape, first.dtype) == ((2, 4), np.float64)
    assert_array_equal(uniform(shape=(2, 4), dtype="f8", seed=2 ** 64 - 1), first)
    assert (uniform(shape=8) != uniform(shape=8)).any()


def test_several_outputs_are_a_tuple():
    values, indices = op("top_k")(X, iargs=[1])
    assert (values.tolist(), indices.tolist()) == ([[2], [5]], [[2], [2]])


@pytest.mark.parametrize("arguments, cause", [
    (dict(axes=[5]), r"reduce_same.*sum.*float32\[2, 3\].*axis 5"),
    (dict(axis=1), "no attribute 'axis'"),
    (dict(axes=[1.5]), "argument 'axes': TypeError"),
    (dict(axes="01"), "argument 'axes': TypeError"),
    (dict(axes=[[0]]), "argument 'axes': TypeError"),
    (dict(axes=2 ** 63), "argument 'axes': OverflowError"),
    (dict(seed=-1), "argument 'seed': OverflowError"),
    (dict(threads=2 ** 32 + 1), "too large"),
    (dict(threads=-1), "from 1 to 1024"),
    (dict(dtype=complex), "complex128"),
    (dict(scalar=[1, 2]), "must be one number"),
])
def test_a_bad_argument_is_named(arguments, cause):
    with pytest.raises(opdock.Error, match=cause):
        op("reduce_same/sum")(X, **arguments)


def test_help_shows_the_documentation_and_the_arguments():
    def help_of(thing):
        return pydoc.render_doc(thing, renderer=pydoc.plaintext)

    assert "alpha: float = 0.01" in help_of(op("onnx.LeakyRelu"))
    assert op("onnx.LeakyRelu").doc in help_of(op("onnx.LeakyRelu"))
    assert "keep_dims" in help_of(op("reduce_same/sum"))
    assert "from_: float = 0.0" in help_of(op("random/uniform"))
    assert op("reduce_sum").params in help_of(op("reduce_sum"))
    assert "__dlpack__" in help_of(opdock.Op)


def test_a_plugin_adds_ops_that_outlive_it(soft_clip):
    plugin = opdock.load_plugin(soft_clip)
    assert (plugin.name, plugin.path) == ("acme", soft_clip)
    assert opdock.load_plugin(str(soft_clip)) == plugin
    clip = op("acme.soft_clip")
    assert clip.attributes == [("limit", "float", 1.0, False)]
    opdock.unload_plugin(plugin)
    assert_allclose(clip(X, limit=3), X / (1 + X / 3), rtol=1e-6)
    with pytest.raises(opdock.Error, match="not loaded"):
        opdock.unload_plugin(plugin)


def test_a_null_byte_does_not_cut_a_plugin_s_path_short(soft_clip):
    with pytest.raises(opdock.Error, match="holds a null byte"):
        opdock.load_plugin(f"{soft_clip}\0.old")


def test_threads_are_set():
    before = opdock.threads()
    opdock.set_threads(3)
    assert opdock.threads() == 3
    opdock.set_threads(before)
    with pytest.raises(opdock.Error, match="from 1 to 1024"):
        opdock.set_threads(0)


def test_arbitrary_calls_give_a_result_or_an_error(random):
    pool = [None, 1, -1, 2.5, True, "x", b"", [], [0], [1, 0], [[1]], (2, 2), {}, X, X.T, X[:0],
            np.int64([1, 0]), np.float16(2), 2 ** 70, float("nan"), op, np.dtype("i1")]
    names = "axes keep_dims scalar params iargs bargs dargs shape dtype seed outputs opset".split()
    results = 0
    for each in opdock.ops():
        keys = names + [attribute.name for attribute in each.attributes]
        for _ in range(4):
            inputs = [pool[i] for i in random.integers(len(pool), size=random.integers(4))]
            arguments = {keys[random.integers(len(keys))]: pool[random.integers(len(pool))]
                         for _ in range(random.integers(3))}
            try:
                each(*(x.copy() if isinstance(x, np.ndarray) else x for x in inputs), **arguments)
                results += 1
            except opdock.Error as error:
                assert str(error)
    assert results > 50
