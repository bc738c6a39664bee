#include <opdock/plugin.hpp>

using namespace opdock;

// Runs once, when the op is prepared. It sees shapes and arguments, but no elements.
static Value moving_average(const Call& call) {
  const Value x = call.input(0);
  const auto decay = call.attribute<float>("decay");
  require(decay >= 0 && decay < 1, "decay must be from 0 to below 1, but is {}", decay);

  const int64_t length = x.dim(-1);
  const int64_t rows = element_count(x.shape(), 0, x.rank() - 1);
  const Value y = call.allocate(DType::float32, x.shape());

  // Runs on every call. Whatever the type and strides of x, it arrives as dense float.
  call.run({x}, {y}, [=](const Run& run, const float* in, float* out) {
    run.parallel_for(rows, /*cost=*/50 * length, [&](int64_t begin, int64_t end) {
      for (int64_t row = begin; row < end; ++row) {
        float average = in[row * length];
        for (int64_t i = row * length; i < (row + 1) * length; ++i)
          out[i] = average = (decay * average) + ((1 - decay) * in[i]);
      }
    });
  });
  return y;
}

OPDOCK_PLUGIN("signals", "1.0", ops) {
  ops.op("signals.moving_average", moving_average)
      .doc("The exponential moving average along the last axis, as float32.")
      .attribute("decay", 0.9)
      .sample("float32[3,50] --attr=decay=0.5");
}
