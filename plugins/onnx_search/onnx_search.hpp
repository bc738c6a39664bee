#pragma once

#include "common/operands/onnx.hpp"

namespace opdock::onnx {

void add_ngrams(Ops& ops);

}  // namespace opdock::onnx
