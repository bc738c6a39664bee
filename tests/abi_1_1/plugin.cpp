// A plugin that uses what ABI 1.1 added, built from the headers of release 1.1 in opdock/. Every
// later 1.x must load and run it, so nothing in this folder may change.
#include <opdock/plugin.hpp>

namespace {

using opdock::Call;
using opdock::Value;

struct Shifted {
  double shift;
  template <class T>
  T operator()(T x) const {
    return x + T(shift);
  }
};

/// The rows of a matrix, each backwards.
Value mirrored(const Call& call) {
  const Value x = call.input(0);
  const int64_t width = x.dim(1);
  const Value y = call.allocate(opdock::DType::float32, x.shape());
  call.run_rows({x}, {y}, [=](const opdock::Run& run, const float* in, float* out) {
    for (int64_t start = 0; start < run.row_count() * width; start += width)
      for (int64_t i = 0; i < width; ++i) out[start + i] = in[start + width - 1 - i];
  });
  return y;
}

/// (mirrored(x) + shift) * x, plus an optional bias.
Value layer(const Call& call) {
  const Value x = call.input(0);
  const Value shifted = call.invoke("frozen.shifted", call.invoke("frozen.mirrored", x),
                                    {.attributes = {{"shift", call.attribute<double>("shift")}}});
  const std::optional<Value> bias = call.optional_input(1);
  return bias ? (shifted * x) + *bias : shifted * x;
}

/// As many elements of a vector as its first one says.
void prefix(const Call& call) { call.result_up_to(call.input(0), 0, call.input(0).slice(0, 0, 1)); }

}  // namespace

OPDOCK_PLUGIN("frozen", "1.1", ops) {
  ops.map<Shifted, opdock::Types<float>>("frozen.shifted").attribute("shift", 1.0);
  ops.op("frozen.mirrored", mirrored);
  ops.op("frozen.layer", layer).attribute("shift", 0.0).uses("frozen.shifted", "frozen.mirrored");
  ops.op("frozen.prefix", prefix);
}
