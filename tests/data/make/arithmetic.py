"""Cases for the arithmetic plugin, and for edges of the formulas that it shares."""

from typing import Any, Callable

import numpy as np
from scipy import special

from cases import Cases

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
    x, y = np.float32([[5.5], [-2], [3]]), np.float32([1.5, -2, 3, 0.25])
    add_table(cases, NUMERIC | FLOATING, x, y)
    add_table(cases, NUMERIC, np.int32([[7], [-7], [-2**31]]), np.int32([2, -1, -7]))
    add_table(cases, NUMERIC, np.uint16([[65535], [3]]), np.uint16([65535, 2]))
    add_table(cases, BITWISE, np.int16([[-300], [77]]), np.int16([0, 3, 9]))
    add_table(cases, LOGIC, np.array([[False], [True]]), np.array([False, True]))
    add_table(cases, LOGIC, np.float32([0, 0, 2, 0.5]), np.int32([0, 4, 0, 256]))
    cases.add("boolean_not", [np.array([True, False])], np.array([False, True]))
    for dtype in np.int8, np.uint32, np.uint64:
        bits = np.array([0, 5, 127], dtype)
        cases.add("toggle_bits", [bits], ~bits)
    cases.add("divide_no_nan", [np.float32([1, 0, 6]), np.float32([0, 0, 4])],
              np.float32([0, 0, 1.5]))
    for op in "divide", "truncatediv", "floordiv", "mod":
        want = [-1, 1] if op == "mod" else [-3, 3]
        cases.add(op, [np.int64([-7, 7]), np.int64(2)], np.int64(want))
        cases.error(op, [np.int64([-7, 7]), np.int64(0)], "integer division by zero")
    cases.add("Pow", [np.int8([3, -1, 2, 0]), np.int8([5, -3, -1, 0])], np.int8([-13, -1, 0, 1]))
    cases.add("add", [np.int32([1, 2]), np.float16(0.5)], np.float16([1.5, 2.5]), name="mixed")
    cases.add("add", [x, y, x], x + y, name="surplus input")
    cases.add("add", [np.zeros((0, 4), np.float32), y], np.zeros((0, 4), np.float32))
    cases.error("add", [x], "one input")
    cases.error("add", [y, y[:3]], "shapes do not broadcast")
    cases.error("bitwise_and", [y, y], "floats")


def add_merges(cases: Cases) -> None:
    parts = np.float32([[1, -2, 3], [4, 5, -6], [-8, 0, 12]])
    for op, reduce in ("mergeadd", np.sum), ("mergeavg", np.mean), ("mergemax", np.max):
        cases.add(op, list(parts), reduce(parts, axis=0), rtol=1e-7)
        cases.add(op, [parts[0]], parts[0])
        cases.error(op, [parts, parts[0]], "shapes differ")
    cases.add("mergeavg", [np.int8([100, 1]), np.int8([100, 2])], np.float32([100, 1.5]))
    cases.add("mergeavg", [np.float16([60000])] * 2, np.float16([60000]))


def add_edges(cases: Cases) -> None:
    shape = np.repeat([0.01, 0.5, 3, 19, 21, 700, 9e4, 2e5, 1e7], 4)
    point = shape * np.exp(np.tile([-3, -0.1, 0.5, 3], 9) / np.sqrt(shape + 1))
    cases.add("pairwise/igamma", [shape, point], special.gammainc(shape, point), rtol=1e-10)
    cases.add("pairwise/igammac", [shape, point], special.gammaincc(shape, point), rtol=1e-10)
    base, exponent = np.float32([3, 10, 7, 49, 9, -3, 5]), np.float32([2, 3, 5, 0.5, 1.5, 7, 1])
    cases.add("pairwise/pow", [base, exponent], np.float32([9, 1000, 16807, 7, 27, -2187, 5]),
              name="exact powers")
    for dtype in np.float16, np.float32:
        cases.add("transform_bool/match_condition", [np.array([0.1, 0.2], dtype)],
                  np.array([True, False]), params=[0.1, 0, 10])
    cases.add("transform_same/compare_and_set", [np.uint8([1, 2])], np.uint8([255, 2]),
              params=[1, 300])
    cases.add("pairwise/abs_max", [np.int32([-2**31]), np.int32([5])], np.int32([-2**31]))
    cases.add("transform_same/round", [np.float32([0.49999997, 8388609, -2.5])],
              np.float32([0, 8388609, -3]))


def main() -> None:
    cases = Cases("arithmetic")
    with np.errstate(all="ignore"):
        add_named(cases)
    add_merges(cases)
    add_edges(cases)
    cases.save()


if __name__ == "__main__":
    main()
