// What the ONNX ops do about an opset later than 27, the last that they implement in full.
#pragma once

#include <algorithm>
#include <limits>
#include <string_view>

namespace opdock::onnx {

/// The last opset in which an op is known to mean what it does in 27. Opsets 28 and 29 give most
/// ops only further types and attributes, which are taken or refused like any others.
constexpr int last_opset_of(std::string_view type) {
  // Plain formulas and moves, with nothing that a revision could redefine.
  constexpr std::string_view settled[] = {"Abs",         "Acos",       "Acosh",
                                          "Add",         "And",        "Asin",
                                          "Asinh",       "Atan",       "Atanh",
                                          "BitwiseAnd",  "BitwiseNot", "BitwiseOr",
                                          "BitwiseXor",  "Ceil",       "Concat",
                                          "Cos",         "Cosh",       "Div",
                                          "Equal",       "Erf",        "Exp",
                                          "Expand",      "Flatten",    "Floor",
                                          "Gather",      "Greater",    "GreaterOrEqual",
                                          "Identity",    "IsNaN",      "Less",
                                          "LessOrEqual", "Log",        "MatMul",
                                          "Mul",         "Neg",        "Not",
                                          "Or",          "Pow",        "Reciprocal",
                                          "Relu",        "Reshape",    "Shape",
                                          "Sigmoid",     "Sin",        "Sinh",
                                          "Size",        "Sqrt",       "Squeeze",
                                          "Sub",         "Tan",        "Tanh",
                                          "Transpose",   "Unsqueeze",  "Where",
                                          "Xor"};
  if (std::ranges::count(settled, type) > 0) return std::numeric_limits<int>::max();
  if (type == "Mod") return 27;
  return type == "HammingWindow" || type == "MeanVarianceNormalization" ? 28 : 29;
}

}  // namespace opdock::onnx
