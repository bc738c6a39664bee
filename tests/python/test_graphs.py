"""Loading, describing, running and pickling models."""

import copy
import io
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import opdock
import sketch
from opdock import Graph

X = np.float32([1, 2])


@pytest.fixture
def images(digits):
    return {"images": np.load(digits / "images.npy")}


@pytest.fixture
def with_data(tmp_path):
    """y = x + [10, 20], with the constant in another file."""
    (tmp_path / "weights").mkdir()
    np.float32([10, 20]).tofile(tmp_path / "weights/w.bin")
    (tmp_path / "model").write_bytes(sketch.model(
        sketch.node("Add", ["x", "w"], ["y"]), sketch.external("w", 2, "weights/w.bin"),
        sketch.takes("x"), sketch.gives("y")))
    return tmp_path / "model"


@pytest.mark.parametrize("file", ["model.onnx", "graph.fb"])
@pytest.mark.parametrize("source", [lambda path: path, str, lambda path: path.read_bytes(),
                                    lambda path: io.BytesIO(path.read_bytes())])
def test_a_model_gives_the_labels(digits, images, file, source):
    probabilities = Graph.load(source(digits / file)).run(images)["probabilities"]
    assert (probabilities.argmax(1) == np.load(digits / "labels.npy")).sum() == 357


def test_a_model_is_described(digits):
    graph = Graph.load(digits / "model.onnx")
    assert graph.inputs == [("images", np.float32, ("batch", 1, 8, 8))]
    assert [output.name for output in graph.outputs] == ["probabilities", "digits"]
    assert graph.metadata["producer_name"] == "opdock"
    found = graph.describe("probabilities")
    assert found.runnable and found.nodes[-1].op == "onnx.Softmax" and len(found.nodes) == 10
    assert "conv" in found.plugins and copy.deepcopy(found) == found
    lacking = Graph.load(sketch.unary("acme.Gap")).describe()
    assert not lacking.runnable and lacking.obstacles[0].op == "acme.Gap"


def test_outputs_are_chosen_or_written(digits, images):
    graph = Graph.load(digits / "model.onnx")
    want = graph.run(images)
    assert list(want) == ["probabilities", "digits"]
    assert list(graph.run(images, ["digits", "probabilities"])) == ["digits", "probabilities"]
    out = np.zeros((10, 360), "f4").T
    assert graph.run(images, out={"probabilities": out})["probabilities"] is out
    assert_array_equal(out, want["probabilities"])
    assert_allclose(graph.run(images, fuse=False, threads=1)["probabilities"], out, atol=1e-5)


def test_a_name_may_be_any_bytes():
    name = "é\udcff\0"
    graph = Graph.load(sketch.model(sketch.node("Neg", [name], [name * 2]), sketch.takes(name),
                                    sketch.gives(name * 2)))
    assert graph.run({graph.inputs[0].name: X})[name * 2].tolist() == [-1, -2]


def test_a_seed_repeats_the_draws():
    graph = Graph.load(sketch.unary("RandomUniformLike"))
    draws = [graph.run({"x": X}, seed=seed)["y"].tolist() for seed in (1, 1, 2)]
    assert draws[0] == draws[1] != draws[2]


def test_limits_end_a_run_and_leave_the_graph_usable():
    graph, endless = Graph.load(sketch.loop()), {"count": 2 ** 62, "x": X}
    with pytest.raises(opdock.Stopped, match="timed out"):
        graph.run(endless, timeout=0.01)
    with pytest.raises(opdock.Error, match="limit of 5 iterations"):
        graph.run(endless, max_iterations=5)
    with pytest.raises(opdock.Error, match="memory limit"):
        graph.run(endless, max_bytes=1)
    assert_allclose(graph.run({"count": 2, "x": X})["y"], np.sin(np.sin(X)), rtol=1e-6)


@pytest.mark.parametrize("act, cause", [
    (lambda graph: Graph.load("/no/such.onnx"), "/no/such.onnx"),
    (lambda graph: Graph.load("a\0b"), "null byte"),
    (lambda graph: Graph.load(b""), "empty"),
    (lambda graph: Graph.load(sketch.loop()[:-40]), "ONNX"),
    (lambda graph: Graph.load(3), "not int"),
    (lambda graph: Graph("model.onnx"), "Graph.load"),
    (lambda graph: graph.run(), "no value was given for 'x'"),
    (lambda graph: graph.run(X), "a dict by name"),
    (lambda graph: graph.run({"z": X}), "no input 'z'"),
    (lambda graph: graph.run({1: X}), "input 1: expected a str"),
    (lambda graph: graph.run({"x": "text"}), "input 'x'"),
    (lambda graph: graph.run({"x": X}, ["z"]), "'z'"),
    (lambda graph: graph.run({"x": X}, out={"y": np.zeros(3, "f4")}), r"float32\[3\]"),
    (lambda graph: graph.run({"x": X}, timeout=float("nan")), "not a number"),
    (lambda graph: graph.keep_plans(0), "at least 1 plan"),
])
def test_a_failure_names_its_cause(act, cause):
    with pytest.raises(opdock.Error, match=cause):
        act(Graph.load(sketch.unary("Neg")))


def test_a_graph_serves_many_threads(digits, images):
    graph = Graph.load(digits / "model.onnx")
    want = graph.run(images)["digits"]
    with ThreadPoolExecutor(4) as pool:
        parts = pool.map(lambda part: graph.run({"images": part})["digits"],
                         np.array_split(images["images"], 100))
    assert_array_equal(np.concatenate(list(parts)), want)


def test_a_pickle_needs_no_file(with_data, tmp_path):
    stored = pickle.dumps(Graph.load(with_data))
    (tmp_path / "weights/w.bin").unlink()
    with_data.write_bytes(sketch.unary("Neg"))
    small = Graph.load(with_data)
    with_data.unlink()
    again = pickle.loads(pickle.dumps(pickle.loads(stored)))
    assert again.run({"x": X})["y"].tolist() == [11, 22]
    assert pickle.loads(pickle.dumps(small)).run({"x": X})["y"].tolist() == [-1, -2]


def test_a_changed_file_is_not_pickled(with_data, tmp_path):
    graph = Graph.load(with_data)
    np.float32([1, 2, 3]).tofile(tmp_path / "weights/w.bin")
    with pytest.raises(opdock.Error, match="w.bin, but it has changed"):
        pickle.dumps(graph)
    assert copy.deepcopy(graph).run({"x": X})["y"].tolist() == [11, 22]


def test_the_first_form_of_pickle_opens():
    model = sketch.unary("Neg")
    stored = b"copdock._graph\n_restore\n(C" + bytes([len(model)]) + model + b"}}]tR."
    assert pickle.loads(stored).run({"x": X})["y"].tolist() == [-1, -2]


def test_a_pickle_brings_its_plugin_to_a_new_process(soft_clip, in_new_process):
    opdock.load_plugin(soft_clip)
    stored = pickle.dumps(Graph.load(sketch.unary("acme.soft_clip", limit=3.0)))
    assert in_new_process("""
        import pickle
        print(pickle.load(sys.stdin.buffer).run({"x": [3]})["y"])
        """, stdin=stored) == "[1.5]"
