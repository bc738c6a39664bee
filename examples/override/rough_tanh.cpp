// Replaces the standard tanh with a rougher one, within 0.03, for float32 alone.
#include <opdock/plugin.hpp>

using namespace opdock;

static Value rough_tanh(const Call& call) {
  if (call.input_count() != 1 || call.input(0).dtype() != DType::float32) decline();
  const auto formula = [](float x) {
    const float z = x < -3 ? -3 : x > 3 ? 3 : x;
    return z * (27 + (z * z)) / (27 + (9 * z * z));
  };
  return map<float(float)>(formula, call.input(0));
}

OPDOCK_PLUGIN("rough", "1.0", ops) {
  ops.op("tanh", {Category::transform_strict, 29}, rough_tanh).overrides();
}
