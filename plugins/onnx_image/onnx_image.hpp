#pragma once

#include "common/operands/onnx.hpp"

namespace opdock::onnx {

void add_resizing(Ops& ops);
void add_warping(Ops& ops);
void add_regions(Ops& ops);
void add_suppression(Ops& ops);

enum class Interpolation : int64_t { nearest, linear, cubic };

/// The attribute `mode`, under its newer or its older names.
OPDOCK_PREPARING inline Interpolation interpolation(const Call& call) {
  const int64_t place = choice(call, "mode", {"nearest", "linear", "cubic", "bilinear", "bicubic"});
  return Interpolation(place > 2 ? place - 2 : place);
}

}  // namespace opdock::onnx
