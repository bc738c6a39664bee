"""Traced values against NumPy."""

import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import opdock
from opdock._numpy_ops import OPS

TYPES = "bool int8 uint8 int32 uint32 int64 uint64 float16 float32 float64".split()
X = np.arange(24, dtype="f4").reshape(2, 3, 4)


def agrees(formula, *inputs):
    """False if NumPy has no such loop."""
    try:
        with np.errstate(all="ignore"):
            want = np.asarray(formula(*inputs))
    except TypeError:
        return False
    got = opdock.compose(formula)(*inputs)
    assert (got.dtype, got.shape) == (want.dtype, want.shape)
    if want.dtype.kind == "f":
        assert_allclose(got, want, rtol=8 * np.finfo(want.dtype).eps)
    else:
        assert_array_equal(got, want)
    return True


def operand(dtype, values):
    return np.array(values).astype(dtype)


@pytest.mark.parametrize("ufunc", OPS, ids=lambda ufunc: ufunc.__name__)
def test_a_ufunc_gives_numpy_s_types_and_values(ufunc):
    checked = 0
    for types in itertools.product(TYPES, repeat=ufunc.nin):
        inputs = [operand(types[0], [[7, -3, 0], [1, -8, 5]]), operand(types[-1], [2, 3, 1])]
        try:
            checked += agrees(lambda *given: ufunc(*given), *inputs[:ufunc.nin])
        except opdock.Error as error:
            assert ("no integer type holds both" in str(error) and "uint64" in types
                    or ufunc is np.matmul and types == ("bool", "bool"))
    assert checked >= 7


@pytest.mark.parametrize("ufunc", [np.maximum, np.minimum, np.less, np.equal, np.not_equal])
def test_nan_is_treated_as_in_numpy(ufunc):
    x = np.array([np.nan, 1, np.nan])
    assert agrees(lambda x, y: ufunc(x, y), x, np.roll(x, -1))


@pytest.mark.parametrize("dtype", ["int8", "uint8", "int32", "uint64"])
def test_a_shift_may_exceed_the_width(dtype):
    x, count = operand(dtype, [[-5], [5]]), operand(dtype, [0, 7, 8, 31, 32, 40, 64, -1])
    assert agrees(lambda x, n: x << n, x, count) and agrees(lambda x, n: x >> n, x, count)


@pytest.mark.parametrize("dtype", ["int8", "uint8", "int64", "float16", "float32"])
@pytest.mark.parametrize("formula", [
    lambda x: x + 1, lambda x: 2 - x, lambda x: x * 0.5, lambda x: 3 / x, lambda x: x ** 2,
    lambda x: 2 ** x, lambda x: x // 2, lambda x: x % 3, lambda x: -abs(x), lambda x: x >= 2.5,
    lambda x: (x > 1) & ~(x == 4) | (x < 0), lambda x: np.float64(2) * x, lambda x: x + True,
    lambda x: np.ones((3, 2), "f4") @ x, lambda x: x @ [1, 2],
    lambda x: x.sum(), lambda x: x.sum(1, keepdims=True), lambda x: x.mean(axis=(0, -1)),
    lambda x: x.max(0), lambda x: x.min(axis=()), lambda x: (x > 1).sum(), lambda x: (x > 1).max(1),
    lambda x: x.astype("i2"), lambda x: x < 300,
    lambda x: x.astype("f8") * 10 ** 30, lambda x: x > -200,
    lambda x: np.sum(x, axis=0),
    lambda x: np.where(x - 2, x, 0.5), lambda x: np.clip(x, 2, 4), lambda x: np.transpose(x),
    lambda x: np.concatenate([x, np.int16([[1], [2]])], axis=1),
])
def test_operators_and_methods(formula, dtype):
    assert agrees(formula, operand(dtype, [[1, 2], [4, 5]]))


@pytest.mark.parametrize("formula", [
    lambda x: x[1], lambda x: x[-1, -1, -1], lambda x: x[..., ::-2], lambda x: x[:, None, 1:],
    lambda x: x[None, ..., None], lambda x: x[:, 5:], lambda x: x[:, -9::-1], lambda x: x[()],
    lambda x: x[::10 ** 30], lambda x: x[np.int64(1), 2:0:-1], lambda x: x.T, lambda x: x.mT,
    lambda x: x.transpose(1, -1, 0), lambda x: x.transpose((2, 0, 1)).reshape(-1, 6),
    lambda x: x.reshape((4, 6))[1:3, ::5], lambda x: x.swapaxes(0, 1), lambda x: sum(x),
    lambda x: x * x.shape[-1] * x.ndim * x.size * len(x),
])
def test_views(formula):
    assert agrees(formula, X) and agrees(formula, np.asfortranarray(X)[:, ::-1])


def test_an_augmented_assignment_leaves_the_input_alone():
    @opdock.compose
    def twice(x):
        x += x
        return x

    x = np.ones(2)
    assert twice(x).tolist() == [2, 2] and x.tolist() == [1, 1]


def test_bfloat16_is_promoted_like_float16():
    @opdock.compose
    def types(x):
        half = x.astype("bfloat16")
        assert [(half * 2).dtype, (half + half).dtype, (half + x).dtype, (half < 1).dtype,
                (half + x.astype("f2")).dtype] == ["bfloat16", "bfloat16", "f4", bool, "f4"]
        return half / 3

    assert types(np.float32([1])).tolist() == [171 / 512]


@pytest.mark.parametrize("formula, error, cause", [
    (lambda x: x[2], IndexError, "index 2"),
    (lambda x: x[0, 0, 0, 0], IndexError, "does not index"),
    (lambda x: x[[0, 1]], opdock.Error, "onnx.Gather"),
    (lambda x: x.reshape(5, -1), opdock.Error, "5, -1"),
    (lambda x: x.transpose(0, 0, 1), opdock.Error, "not a permutation"),
    (lambda x: x.sum(3), opdock.Error, "axis 3"),
    (lambda x: x + x.T, opdock.Error, "do not broadcast"),
    (lambda x: x if x[0, 0, 0] else -x, opdock.Error, "no elements yet"),
    (lambda x: np.asarray(x), opdock.Error, "no elements yet"),
    (lambda x: np.sort(x), opdock.Error, "numpy.sort cannot be traced"),
    (lambda x: x[:0].max(0), opdock.Error, "empty axis"),
    (lambda x: x.astype("i1") + 300, OverflowError, "does not fit int8"),
    (lambda x: np.arctan2(x, x), opdock.Error, "numpy.arctan2 cannot be traced"),
    (lambda x: np.add(x, 1, out=X), opdock.Error, "numpy.add cannot be traced"),
])
def test_what_cannot_be_traced_is_refused(formula, error, cause):
    with pytest.raises(error, match=cause):
        opdock.compose(formula)(X)


def test_a_value_is_of_no_use_outside_its_trace():
    kept = []
    opdock.compose(lambda x: kept.append(x) or x)(X)
    for use in lambda: kept[0] + 1, kept[0].read, lambda: opdock.compose(lambda x: x + kept[0])(X):
        with pytest.raises(opdock.Error, match="of use only in the function"):
            use()
