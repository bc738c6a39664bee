"""Cases for the arithmetic plugin, and for edges of the formulas that it shares."""

from typing import Any, Callable

import numpy as np
from scipy import special

from cases import Cases, of

Formula = Callable[[Any, Any], Any]

NUMERIC: dict[str, Formula] = {
    "add": np.add,
    "subtract": np.subtract,
    "reversesubtract": lambda x, y: y - x,
    "multiply": np.multiply,
    "squaredsubtract": lambda x, y: (x - y) ** 2,
    "floormod": np.mod,
    "maximum": np.maximum,
    "minimum": np.minimum,
    "assign": lambda x, y: np.broadcast_arrays(x, y)[1],
    "equals": np.equal,
    "not_equals": np.not_equal,
    "greater": np.greater,
    "greater_equal": np.greater_equal,
    "less": np.less,
    "less_equal": np.less_equal,
}
FLOATING: dict[str, Formula] = {
    "divide": np.divide,
    "realdiv": np.divide,
    "reversedivide": lambda x, y: y / x,
    "truncatediv": lambda x, y: np.trunc(x / y),
    "floordiv": np.floor_divide,
    "mod": np.mod,
    "Pow": np.power,
    "tf_atan2": np.arctan2,
}
BITWISE: dict[str, Formula] = {
    "bitwise_and": np.bitwise_and,
    "bitwise_or": np.bitwise_or,
    "bitwise_xor": np.bitwise_xor,
    "shift_bits": np.left_shift,
    "rshift_bits": np.right_shift,
}
LOGIC: dict[str, Formula] = {
    "boolean_and": np.logical_and,
    "boolean_or": np.logical_or,
    "boolean_xor": np.logical_xor,
}


def add_table(cases: Cases, table: dict[str, Formula], x: Any, y: Any) -> None:
    for op, formula in table.items():
        cases.add(op, [x, y], formula(x, y), rtol=3e-7)


def add_named(cases: Cases) -> None:
    x, y = of.float32([[5.5], [-2], [3]]), of.float32([1.5, -2, 3, 0.25])
    add_table(cases, NUMERIC | FLOATING, x, y)
    add_table(cases, NUMERIC, of.int32([[7], [-7], [-2**31]]), of.int32([2, -1, -7]))
    add_table(cases, NUMERIC, of.uint16([[65535], [3]]), of.uint16([65535, 2]))
    add_table(cases, BITWISE, of.int16([[-300], [77]]), of.int16([0, 3, 9]))
    add_table(cases, LOGIC, np.array([[False], [True]]), np.array([False, True]))
    add_table(cases, LOGIC, of.float32([0, 0, 2, 0.5]), of.int32([0, 4, 0, 256]))
    cases.add("boolean_not", [np.array([True, False])], np.array([False, True]))
    for dtype in np.int8, np.uint32, np.uint64:
        bits = np.array([0, 5, 127], dtype)
        cases.add("toggle_bits", [bits], ~bits)
    cases.add("divide_no_nan", [of.float32([1, 0, 6]), of.float32([0, 0, 4])],
              of.float32([0, 0, 1.5]))
    for op in "divide", "truncatediv", "floordiv", "mod":
        want = [-1, 1] if op == "mod" else [-3, 3]
        cases.add(op, [of.int64([-7, 7]), np.int64(2)], of.int64(want))
        cases.error(op, [of.int64([-7, 7]), np.int64(0)], "integer division by zero")
    cases.add("Pow", [of.int8([3, -1, 2, 0]), of.int8([5, -3, -1, 0])], of.int8([-13, -1, 0, 1]))
    cases.add("add", [of.int32([1, 2]), np.float16(0.5)], of.float16([1.5, 2.5]), name="mixed")
    cases.add("add", [x, y, x], x + y, name="surplus input")
    cases.add("add", [np.zeros((0, 4), np.float32), y], np.zeros((0, 4), np.float32))
    cases.error("add", [x], "one input")
    cases.error("add", [y, y[:3]], "shapes do not broadcast")
    cases.error("bitwise_and", [y, y], "floats")


def add_merges(cases: Cases) -> None:
    parts = of.float32([[1, -2, 3], [4, 5, -6], [-8, 0, 12]])
    merged = {"mergeadd": parts.sum(0), "mergeavg": parts.mean(0), "mergemax": parts.max(0)}
    for op, want in merged.items():
        cases.add(op, list(parts), want, rtol=1e-7)
        cases.add(op, [parts[0]], parts[0])
        cases.error(op, [parts, parts[0]], "shapes differ")
    cases.add("mergeavg", [of.int8([100, 1]), of.int8([100, 2])], of.float32([100, 1.5]))
    cases.add("mergeavg", [of.float16([60000])] * 2, of.float16([60000]))


def add_edges(cases: Cases) -> None:
    shape = np.repeat([0.01, 0.5, 3, 19, 21, 700, 9e4, 2e5, 1e7], 4)
    point = shape * np.exp(np.tile([-3, -0.1, 0.5, 3], 9) / np.sqrt(shape + 1))
    cases.add("pairwise/igamma", [shape, point], special.gammainc(shape, point), rtol=1e-10)
    cases.add("pairwise/igammac", [shape, point], special.gammaincc(shape, point), rtol=1e-10)
    base, exponent = of.float32([3, 10, 7, 49, 9, -3, 5]), of.float32([2, 3, 5, 0.5, 1.5, 7, 1])
    cases.add("pairwise/pow", [base, exponent], of.float32([9, 1000, 16807, 7, 27, -2187, 5]),
              name="exact powers")
    for dtype in np.float16, np.float32:
        cases.add("transform_bool/match_condition", [np.array([0.1, 0.2], dtype)],
                  np.array([True, False]), params=[0.1, 0, 10])
    cases.add("transform_same/compare_and_set", [of.uint8([1, 2])], of.uint8([255, 2]),
              params=[1, 300])
    cases.add("pairwise/abs_max", [of.int32([-2**31]), of.int32([5])], of.int32([-2**31]))
    cases.add("transform_same/round", [of.float32([0.49999997, 8388609, -2.5])],
              of.float32([0, 8388609, -3]))


def add_choices_and_rotations(cases: Cases) -> None:
    rows = of.float32([[1, 5, -2, 0], [3, 5, -7, 0], [2, 4, -1, 0]])
    cases.add("mergemaxindex", list(rows), rows.argmax(0).astype(np.int32))
    cases.add("mergemaxindex", list(rows), rows.argmax(0), iargs=[10])
    largest = of.float32([3e38, 3e38])
    cases.add("mergeavg", [largest, largest], largest, name="the sum would overflow")
    for dtype, bits in ((np.uint8, 8), (np.int32, 32), (np.uint64, 64)):
        counts = [0, 1, 5, bits - 1]
        text = format(2**(bits - 1) + 0b1011, "b")
        x, *rotated = (np.array(int(text[k:] + text[:k], 2), np.uint64).astype(dtype)
                       for k in (0, *counts, *(-k for k in counts)))
        cases.add("cyclic_shift_bits", [x, np.array(counts, dtype)], np.stack(rotated[:4]))
        cases.add("cyclic_rshift_bits", [x, np.array(counts, dtype)], np.stack(rotated[4:]))


def main() -> None:
    cases = Cases("arithmetic")
    with np.errstate(all="ignore"):
        add_named(cases)
    add_merges(cases)
    add_edges(cases)
    add_choices_and_rotations(cases)
    cases.save()


if __name__ == "__main__":
    main()
