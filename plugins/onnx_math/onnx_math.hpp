#pragma once

#include "common/operands/onnx.hpp"

namespace opdock::onnx {

void add_functions(Ops& ops);
void add_operators(Ops& ops);

}  // namespace opdock::onnx
