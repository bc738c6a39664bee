"""register, compose and callback."""

import gc
import inspect
import pickle
import pydoc
import traceback
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_allclose

import opdock
import sketch
from opdock import op

X = np.float32([-2, 0.5, 3])


@opdock.compose
def squash(x, y):
    """tanh(x y + 1)."""
    return op("transform_strict/tanh")(x * y + 1)


def test_a_registered_op_is_found_by_name(random):
    @opdock.register("acme.lora")
    def lora(x, w, a, b, *, scale=1.0):
        """A product with an update of low rank."""
        return x @ w + (x @ a @ b) * scale

    x, w, a, b = (random.normal(size=shape) for shape in [(5, 8), (8, 6), (8, 2), (2, 6)])
    assert_allclose(lora(x, w, b=b, a=a, scale=2), x @ w + 2 * x @ a @ b)
    assert_allclose(op("acme.lora")(x, w, a, b), x @ w + x @ a @ b)
    assert op("acme.lora").doc == "A product with an update of low rank."
    assert op("acme.lora").attributes == [("scale", "float", 1.0, False)]


def test_a_composed_op_is_like_its_function():
    assert_allclose(squash(X, 2.0), np.tanh(X * 2 + 1), rtol=1e-6, strict=True)
    assert str(inspect.signature(squash)) == "(x, y)"
    assert "tanh(x y + 1)." in pydoc.render_doc(squash)
    assert pickle.loads(pickle.dumps(squash)) is squash


def test_python_runs_once_for_each_set_of_shapes():
    shapes = []

    @opdock.compose
    def gram(x):
        shapes.append(x.shape)
        return (x @ x.T) @ x

    for _ in range(3):
        for rows in range(200, 220):
            assert (gram(np.ones((rows, 2))) == 2 * rows).all()
    assert shapes == [(rows, 2) for rows in range(200, 220)]


def test_its_steps_are_fused(in_new_process):
    """Unfused, x + x alone would take 1 GiB."""
    total, peak_kib = in_new_process("""
        chain = opdock.compose(lambda x: np.maximum((x + x) * 4, 0).sum())
        print(int(chain(np.broadcast_to(np.float32(1), (1 << 28,)))))
        print(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
        """).split()
    assert int(total) == 8 << 28 and int(peak_kib) < 300_000


def test_attributes_take_their_types_from_hints_and_defaults():
    seen = []

    @opdock.compose
    def spy(x, bias=None, scale: float = 1, *, axis: "int", flag=False, mode="a", sizes=(1, 2),
            gains: list[float] | None = None, table: np.ndarray = None):
        seen.append([bias is None, scale, axis, flag, mode, sizes, gains,
                     table if table is None else table.tolist()])
        return x

    spy(X, axis=1)
    spy(X, X, scale=0.5, axis=-1, flag=True, mode="é", sizes=3, gains=[1], table=[[2]])
    assert repr(seen) == repr([[True, 1.0, 1, False, "a", (1, 2), None, None],
                               [False, 0.5, -1, True, "é", (3,), [1.0], [[2]]]])
    for arguments, cause in [({}, "needs the attribute 'axis'"), ({"axis": 0.5}, "of type int"),
                             ({"axis": 0, "axsi": 0}, "no attribute 'axsi'")]:
        with pytest.raises(opdock.Error, match=cause):
            spy(X, **arguments)


@pytest.mark.parametrize("define, cause", [
    (lambda: opdock.compose(lambda x, *, axis: x), "type of the attribute 'axis' is unknown"),
    (lambda: opdock.register("a b")(lambda x: x), "cannot name an op"),
    (lambda: opdock.register("matmul")(lambda x: x), "declare it an override"),
    (lambda: opdock.register(len), "needs a name"),
    (lambda: opdock.register("a", category="scalar"), "needs one"),
    (lambda: opdock.register("a", category="scaler", number=99)(lambda x: x), "no op category"),
    (lambda: squash(X), r"it takes \(x, y\)"),
    (lambda: squash(None, X), "'x' is left out"),
    (lambda: squash(X, X, X), "got 3 inputs"),
    (lambda: opdock.compose(lambda x, by=1: x)(X, 2, by=3), "multiple values"),
    (lambda: opdock.compose(lambda x: None)(X), "returned None"),
    (lambda: opdock.compose(lambda x: NotImplemented)(X), "no op beneath"),
    (lambda: opdock.register("acme.a")(lambda x: op("acme.a")(x))(X), "invokes itself"),
    (lambda: opdock.compose(lambda x: op("tanh")(x, out=x))(X), "no out"),
    (lambda: opdock.callback(len, X), "only inside"),
])
def test_a_slip_is_named(define, cause):
    with pytest.raises(opdock.Error, match=cause):
        define()


def test_an_attribute_may_come_before_an_input():
    @opdock.register("acme.Affine")
    def affine(x, lambda_=2.0, bias=None):
        return x * lambda_ + (0 if bias is None else bias)

    graph = opdock.Graph.load(sketch.model(sketch.node("acme.Affine", "xx", "y", **{"lambda": 3.0}),
                                           sketch.takes("x"), sketch.gives("y")))
    for y in affine(X, 3, X), affine(X, bias=X, lambda_=3), affine(X, 4), graph.run({"x": X})["y"]:
        assert_allclose(y, 4 * X, strict=True)


def test_a_number_reaches_the_function_as_it_is():
    def formula(half, double, scale, *more):
        return half * scale, double * scale, half.reshape(*more)

    composed, inputs = opdock.compose(formula), (np.float16([1, 2]), np.float64([1]))
    for numbers in (0.1, 2, 1), (3, 1, 2), (np.float32(2), 2):
        for got, want in zip(composed(*inputs, *numbers), formula(*inputs, *numbers)):
            assert_allclose(got, want, rtol=0, strict=True)


def test_an_op_that_its_own_object_holds_is_collected():
    class Model:
        def __init__(self):
            self.op = opdock.compose(self.forward)

        def forward(self, x):
            return x + 1

    model = Model()
    assert model.op(X)[0] == -1
    model = weakref.ref(model)
    gc.collect()
    assert model() is None


def test_a_held_op_keeps_its_meaning_in_a_trace():
    old = opdock.register("acme.f")(lambda x: x + 1)
    opdock.register("acme.f")(lambda x: x + 100)
    assert_allclose(opdock.compose(lambda x: old(x) + op("acme.f")(x))(X), 2 * X + 101)


def test_an_op_of_the_main_script_is_pickled(in_new_process):
    assert in_new_process("""
        import pickle

        def plain(x):
            return x + 1

        @opdock.register("acme.decorated")
        def decorated(x):
            return x + 2

        print(*(pickle.loads(pickle.dumps(f))([0]) for f in (opdock.compose(plain), decorated)))
        """) == "[1] [2]"


def test_a_pickled_graph_does_not_lose_an_override():
    relu = opdock.register("onnx.Relu", overrides=True)(lambda x: x + 100)
    stored = pickle.dumps(opdock.Graph.load(sketch.unary("Relu")))
    assert pickle.loads(stored).run({"x": [1]})["y"] == 101
    opdock.unload_plugin(relu.plugin)
    with pytest.raises(opdock.Error, match="overrides of .'custom/onnx.Relu'"):
        pickle.loads(stored)


def test_ops_call_those_that_are_defined_later_or_again(soft_clip):
    outer = opdock.compose(lambda x: squash(op("acme.inner")(x), 0.0) * op("acme.inner")(x))
    opdock.register("acme.inner")(lambda x: x + 1)
    assert_allclose(outer(X), np.tanh(1) * (X + 1), rtol=1e-6)
    opdock.register("acme.inner")(lambda x: op("acme.soft_clip")(x, limit=2))
    opdock.load_plugin(soft_clip)
    assert_allclose(outer(X), np.tanh(1) * X / (1 + abs(X) / 2), rtol=1e-6)


def test_a_refused_definition_leaves_the_earlier_one():
    opdock.register("acme.f", category="transform_same", number=900)(lambda x: x + 1)
    with pytest.raises(opdock.Error, match="transform_same/1"):
        opdock.register("acme.f", category="transform_same", number=1)(lambda x: x)
    assert op("transform_same", 900)([1]) == 2


def test_an_override_calls_and_declines_to_the_op_beneath():
    @opdock.register("onnx.Relu", overrides=True)
    def leaky(x):
        return op("onnx.Relu")(x) + x / 4 if x.dtype == np.float32 else NotImplemented

    assert opdock.Graph.load(sketch.unary("Relu")).run({"x": [-4, 4]})["y"].tolist() == [-1, 5]
    assert leaky(np.float64([-4, 4])).tolist() == [0, 4]


def test_a_random_op_draws_in_each_run():
    noise = opdock.compose(lambda x: x + op("random/uniform")(shape=x.shape))
    assert (noise(X) != noise(X)).any() and (noise(X, seed=1) == noise(X, seed=1)).all()


def test_read_gives_the_elements_that_decide_a_shape():
    head = opdock.compose(lambda x, count: (x[:count.read()[()]], np.int8(1)))
    assert [head(X, np.int8(count))[0].shape for count in (1, 2, 1)] == [(1,), (2,), (1,)]


def test_it_fills_a_gap_in_an_onnx_model(digits):
    @opdock.register("com.microsoft.QuickGelu")
    def quick_gelu(x, *, alpha=1.702):
        return x * op("sigmoid")(alpha * x)

    opdock.register("acme.Scale")(lambda x, *, by=1.0, mode="": x * by * len(mode))
    graph = opdock.Graph.load(sketch.unary("acme.Scale", by=0.5, mode="four"))
    assert_allclose(graph.run({"x": X})["y"], 2 * X)
    assert opdock.Graph.load(digits / "../custom_node/model.onnx").describe().runnable


def test_it_fills_gaps_in_a_samediff_model(in_new_process, digits):
    assert in_new_process("""
        feed = {"images": np.load(sys.argv[1] + "/images.npy")}
        want = opdock.Graph.load(sys.argv[1] + "/graph.fb").run(feed)["probabilities"]
        divide, relu = opdock.op("scalar/divide").number, opdock.op("scalar/relu").number
        for plugin in opdock.plugins():
            if plugin.name in ("nn", "scalar"):
                opdock.unload_plugin(plugin)
        print(len(opdock.Graph.load(sys.argv[1] + "/graph.fb").describe().obstacles))

        @opdock.register("softmax")
        def softmax(x, *, axis=-1):
            e = np.exp(x - x.max(axis, keepdims=True))
            return e / e.sum(axis, keepdims=True)

        opdock.register("over", category="scalar", number=divide)(lambda x, *, scalar: x / scalar)
        opdock.register("ramp", category="scalar", number=relu)(lambda x: np.maximum(x, 0))
        got = opdock.Graph.load(sys.argv[1] + "/graph.fb").run(feed)["probabilities"]
        print(np.allclose(got, want, atol=1e-5))
        """, digits).split() == ["3", "True"]


def test_a_callback_runs_in_each_call_on_arrays_that_it_may_keep():
    kept = []

    def median(array):
        kept.append(array)
        return np.median(array, axis=-1), array.argmax()

    @opdock.register("acme.Median")
    def doubled(x):
        middle, at = opdock.callback(median, x[::-1] + 1, like=[x[..., 0], opdock.Spec((), "i4")])
        return 2 * middle, at

    assert [[y.tolist() for y in doubled(x)] for x in (X, -X)] == [[3, 0], [1, 2]]
    assert [array.tolist() for array in kept] == [[4, 1.5, -1], [-2, 0.5, 3]]


def test_callbacks_serve_many_threads_and_may_call_ops():
    sort = opdock.compose(lambda x: opdock.callback(lambda a: op("square")(np.sort(a)), x))
    with ThreadPoolExecutor(4) as pool:
        results = pool.map(lambda n: sort(np.arange(n % 9, -1, -1)).tolist(), range(400))
    assert list(results) == [[i * i for i in range(n % 9 + 1)] for n in range(400)]


@pytest.mark.parametrize("function, like, cause", [
    (lambda a: a[:1], None, r"must fit float32\[3\], but is float32\[1\]"),
    (lambda a: None, None, "but is None"),
    (lambda a: a, np.zeros(3, int), r"must fit int64\[3\], but is float32"),
    (lambda a: [1, 2, 300], np.zeros(3, "i1"), r"must fit int8\[3\]"),
    (lambda a: [a], [X, X], "must give 2 results, but gave 1"),
])
def test_a_callback_s_result_is_checked(function, like, cause):
    with pytest.raises(opdock.Error, match=cause):
        opdock.compose(lambda x: opdock.callback(function, x, like=like))(X)


class Mine(Exception):
    def __str__(self):
        raise RuntimeError("even this fails")


@pytest.mark.parametrize("error", [Mine(), ValueError("two\nlines {} \udcff\0" * 999),
                                   KeyboardInterrupt(), SystemExit(3), opdock.OpNotFound("x")],
                         ids=lambda error: type(error).__name__)
@pytest.mark.parametrize("in_callback", [False, True])
def test_an_exception_comes_back_whole(error, in_callback):
    def fail(x):
        raise error

    opdock.register("acme.Inner")(lambda x: opdock.callback(fail, x) if in_callback else fail(x))
    outer = opdock.register("acme.Outer")(lambda x: op("acme.Inner")(x) + 1)
    graph = opdock.Graph.load(sketch.unary("acme.Outer"))
    for run in lambda: outer(X), lambda: graph.run({"x": X}):
        with pytest.raises(type(error)) as caught:
            run()
        assert caught.value is error
        assert traceback.extract_tb(error.__traceback__)[-1].name == "fail"
        error.__traceback__ = None


def test_the_core_s_refusal_points_to_the_line():
    @opdock.compose
    def mismatched(x):
        return x.reshape(1, 3) @ x.reshape(1, 3)

    with pytest.raises(opdock.Error, match=r"mismatched.*\[1, 3\]") as caught:
        mismatched(X)
    assert "mismatched" in [frame.name for frame in traceback.extract_tb(caught.tb)]


def test_describe_lists_an_exception_as_an_obstacle():
    opdock.register("acme.Broken")(lambda x: 1 / 0)
    (obstacle,) = opdock.Graph.load(sketch.unary("acme.Broken")).describe().obstacles
    assert "ZeroDivisionError: division by zero" in obstacle.reason
