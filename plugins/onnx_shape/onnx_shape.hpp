#pragma once

#include "common/operands/onnx.hpp"

namespace opdock::onnx {

void add_views(Ops& ops);
void add_copies(Ops& ops);

}  // namespace opdock::onnx
