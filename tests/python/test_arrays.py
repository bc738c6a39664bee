"""How arrays go in and come out."""

import gc
import sys

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import opdock

TYPES = "bool int8 int16 int32 int64 uint8 uint16 uint32 uint64 float16 float32 float64".split()
identity, square = opdock.op("identity"), opdock.op("square")

LAYOUTS = {
    "dense": lambda x: x,
    "fortran": np.asfortranarray,
    "reversed": lambda x: x[::-1, ::-2],
    "broadcast": lambda x: np.broadcast_to(x[:1], x.shape),
    "swapped": lambda x: x.astype(x.dtype.newbyteorder()),
    "field": lambda x: np.rec.fromarrays([x.astype("i1"), x])["f1"],
    "empty": lambda x: x[:0],
    "rank 0": lambda x: x[1, 1, ...],
    "scalar": lambda x: x[1, 1],
}


class Foreign:
    """Another library's array."""

    def __init__(self, array):
        self.array = array

    def __dlpack__(self, **options):
        return self.array.__dlpack__(**options)


class OldForeign(Foreign):
    def __dlpack__(self):
        return self.array.__dlpack__()


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("dtype", TYPES)
def test_every_type_and_layout_comes_back(dtype, layout):
    x = LAYOUTS[layout](np.arange(12).reshape(3, 4).astype(dtype))
    y = identity(x)
    assert_array_equal(y, np.asarray(x, dtype), strict=True)
    assert y.flags.c_contiguous and y.flags.writeable and not np.shares_memory(x, y)


@pytest.mark.parametrize("wrap", [lambda x: x, Foreign, OldForeign])
def test_an_input_is_not_copied(wrap):
    huge = np.lib.stride_tricks.as_strided(np.float32([3]), (1 << 40, 2), (0, 0))
    assert opdock.compose(lambda x: x[-1])(wrap(huge)).tolist() == [3, 3]


@pytest.mark.parametrize("wrap", [lambda x: x, Foreign, OldForeign])
def test_out_may_have_strides_and_overlap_the_input(wrap):
    x = np.arange(6.0)
    out = wrap(x[::-1])
    assert square(wrap(x), out=out) is out
    assert x.tolist() == [25, 16, 9, 4, 1, 0]


def test_out_takes_several_outputs():
    halves = np.zeros(2), np.zeros(2)
    opdock.op("onnx.Split")(np.arange(4.0), out=halves)
    assert halves[1].tolist() == [2, 3]


@pytest.mark.parametrize("out, cause", [
    (np.broadcast_to(np.zeros(3), (3,)), "read-only"),
    (Foreign(np.broadcast_to(np.zeros(3), (3,))), "read-only"),
    (np.zeros(4), r"must be float64\[3\], but is float64\[4\]"),
    (np.zeros(3, "f4"), r"but is float32\[3\]"),
    (np.zeros(3, ">f8"), "byte order"),
    ([0.0, 0.0, 0.0], "expected an array, but got float"),
])
def test_an_unsuitable_out_is_refused(out, cause):
    with pytest.raises(opdock.Error, match=cause):
        square(np.ones(3), out=out)


def test_an_op_that_updates_its_input_refuses_a_copy_of_it():
    axpy, x, y = opdock.op("aggregate/axpy"), np.ones(2), np.ones(2)
    axpy(x, y, params=[2], iargs=[2])
    assert y.tolist() == [3, 3]
    with pytest.raises(opdock.Error, match="read-only"):
        axpy(x, y.astype(">f8"), params=[2], iargs=[2])


class Negated(Foreign):
    def is_neg(self):
        return True


class Broken:
    def __dlpack__(self, **options):
        return "not a capsule"


@pytest.mark.parametrize("x, cause", [
    (np.ones(2, complex), "no element type 'complex128'"),
    (np.array(["a"]), "no element type 'str32'"),
    (np.ones(2, np.longdouble), "no element type 'float128'"),
    (object(), "no element type 'object'"),
    (10 ** 30, "no element type 'object'"),
    ([[1], [2, 3]], "ValueError"),
    (np.ones((1,) * 33), "rank 33"),
    (Negated(np.ones(2)), "resolve_neg"),
    (Broken(), "no capsule"),
    (Foreign(np.ones(2, complex)), "DLPack's code 5"),
])
def test_what_is_no_tensor_is_refused(x, cause):
    with pytest.raises(opdock.Error, match="square: input 0: .*" + cause):
        square(x)


def test_bfloat16_comes_out_as_float32():
    to_bfloat16 = opdock.compose(lambda x: x.astype("bfloat16"))
    assert_array_equal(to_bfloat16(np.float32([1 + 2 ** -9])), np.float32([1]), strict=True)


@pytest.mark.parametrize("wrap", [lambda x: x, Foreign])
def test_no_reference_is_kept(wrap):
    x = np.ones(3)
    before = sys.getrefcount(x)
    square(wrap(x), out=wrap(x))
    with pytest.raises(opdock.Error):
        opdock.op("matmul")(wrap(x))
    gc.collect()
    assert sys.getrefcount(x) == before
