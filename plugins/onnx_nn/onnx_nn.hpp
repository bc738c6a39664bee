#pragma once

#include "common/operands/onnx.hpp"

namespace opdock::onnx {

void add_activations(Ops& ops);
void add_normalisation(Ops& ops);
void add_losses(Ops& ops);

/// The product in the type of the first, which is a float.
OPDOCK_PREPARING inline Value times(const Value& x, const Value& y) {
  return Call(x.call()).invoke("multiply", {x, y.as(x.dtype())});
}

}  // namespace opdock::onnx
