"""opdock.onnxruntime. The expected answers are those of ONNX Runtime 1.32."""

import numpy as np
import pytest

import opdock.onnxruntime as ort
import sketch
from opdock.onnxruntime.capi import onnxruntime_pybind11_state as errors

X = np.float32([1, 2])


def test_an_application_runs_unchanged(in_new_process, digits):
    assert in_new_process("""
        sys.modules["onnxruntime"] = opdock.onnxruntime
        import onnxruntime as ort
        from onnxruntime.capi.onnxruntime_pybind11_state import InvalidArgument
        options = ort.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, 4
        options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_ENABLE_ALL
        session = ort.InferenceSession(sys.argv[1] + "/model.onnx", sess_options=options,
                                       providers=[("CPUExecutionProvider", {})])
        images = np.load(sys.argv[1] + "/images.npy").astype("f4")
        _, digits = session.run(None, {session.get_inputs()[0].name: images})
        print((digits == np.load(sys.argv[1] + "/labels.npy")).sum())
        try:
            session.run(None, {"images": images[0]})
        except InvalidArgument:
            print("refused")
        """, digits).split() == ["357", "refused"]


def test_a_session_describes_its_model():
    entries = {"model_version": "v1.2", "character": "a\nb", "domain": "mine"}
    saved = sketch.fields(14, [sketch.field(1, key) + sketch.field(2, text)
                               for key, text in entries.items()])
    session = ort.InferenceSession(sketch.model(
        sketch.node("Neg", ["x"], ["y"]), sketch.takes("unread", sketch.INT64, ()),
        sketch.takes("x", shape=["n", 2]), sketch.gives("y", shape=["n", 2]),
        more=sketch.field(2, "acme") + sketch.field(5, 3) + saved))
    assert [(each.name, each.type, each.shape) for each in session.get_inputs()] == [
        ("unread", "tensor(int64)", []), ("x", "tensor(float)", ["n", 2])]
    assert session.get_outputs()[0].shape == ["n", 2]
    meta = session.get_modelmeta()
    assert (meta.producer_name, meta.version) == ("acme", 3)
    assert meta.custom_metadata_map == entries
    assert session.get_providers() == ["CPUExecutionProvider"]
    assert session.run(["y"], {"x": [[1, 2]], "unread": np.array(0)})[0].tolist() == [[-1, -2]]


@pytest.mark.parametrize("names, feed, error", [
    (None, {"x": X.astype("f8")}, errors.InvalidArgument),
    (None, {"x": X[None]}, errors.InvalidArgument),
    (None, {"x": X, "z": X}, errors.InvalidArgument),
    (["z"], {"x": X}, errors.InvalidArgument),
    (None, {}, ValueError),
])
def test_a_bad_feed_raises_what_applications_expect(names, feed, error):
    with pytest.raises(error):
        ort.InferenceSession(sketch.unary("Neg")).run(names, feed)


@pytest.mark.parametrize("model, error", [
    ("/no/such.onnx", errors.NoSuchFile), (b"text", errors.InvalidProtobuf),
    (sketch.unary("acme.Gap"), errors.Fail),
])
def test_a_bad_model_is_refused_at_once(model, error):
    with pytest.raises(error):
        ort.InferenceSession(model)


def test_another_provider_falls_back_with_a_warning():
    with pytest.warns(UserWarning, match="CUDAExecutionProvider"):
        session = ort.InferenceSession(sketch.unary("Neg"), providers=["CUDAExecutionProvider"])
    assert session.run(None, {"x": X})[0].tolist() == [-1, -2]


def test_a_run_is_terminated_until_the_flag_is_cleared():
    session, options = ort.InferenceSession(sketch.unary("Neg")), ort.RunOptions()
    options.terminate = True
    with pytest.raises(errors.Fail):
        session.run(None, {"x": X}, options)
    options.terminate = False
    assert session.run(None, {"x": X}, options)[0].tolist() == [-1, -2]


def test_values_and_bindings():
    session, out = ort.InferenceSession(sketch.unary("Neg")), np.zeros(2, "f4")
    (y,) = session.run_with_ort_values(["y"], {"x": ort.OrtValue.ortvalue_from_numpy(X)})
    assert (y.shape(), y.data_type(), y.numpy().tolist()) == ([2], "tensor(float)", [-1, -2])
    binding = session.io_binding()
    binding.bind_cpu_input("x", X)
    binding.bind_output("y")
    session.run_with_iobinding(binding)
    assert binding.copy_outputs_to_cpu()[0].tolist() == [-1, -2]
    binding.bind_ortvalue_output("y", ort.OrtValue.ortvalue_from_numpy(out))
    session.run_with_iobinding(binding)
    assert out.tolist() == [-1, -2]
