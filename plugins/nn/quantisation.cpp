// Simulated quantisation. It is computed in float32 as TensorFlow's is, so that ties fall alike.
#include <algorithm>
#include <cmath>

#include "nn.hpp"

namespace opdock::nn {
namespace {

/// Moves each range by less than half a step, so that zero is one of its levels.
struct Nudge {
  int64_t ranges;
  float first_level, last_level;

  void operator()(const Run& /*run*/, const float* min, const float* max, float* low, float* high,
                  float* step) const {
    for (int64_t i = 0; i < ranges; ++i) {
      const bool unset = min[i] == 0 && max[i] == 0;
      require(unset || min[i] < max[i], "min must be below max, but they are {} and {}", min[i],
              max[i]);
      step[i] = (max[i] - min[i]) / (last_level - first_level);
      const float zero =
          unset ? 0
                : std::round(std::clamp(first_level - (min[i] / step[i]), first_level, last_level));
      low[i] = (first_level - zero) * step[i];
      high[i] = (last_level - zero) * step[i];
    }
  }
};

struct Quantise {
  float operator()(float x, float low, float high, float step) const {
    const float level = std::floor(((std::min(std::max(x, low), high) - low) * (1 / step)) + 0.5F);
    return step == 0 ? 0 : (level * step) + low;
  }
};

OPDOCK_PREPARING Value fake_quant(const Call& call, const Value& min, const Value& max) {
  const Value x = expect_float(call.input(0), "the input");
  const int64_t bits = call.iarg(0, 8);
  require(bits >= 2 && bits <= 16, "the number of bits must be from 2 to 16, but is {}", bits);
  const Value low = call.allocate(DType::float32, min.shape());
  const Value high = call.allocate(DType::float32, min.shape());
  const Value step = call.allocate(DType::float32, min.shape());
  call.run({min, max}, {low, high, step},
           Nudge{min.size(), call.barg(0, false) ? 1.0F : 0.0F, float((1 << bits) - 1)});
  return map<float(float, float, float, float)>(Quantise{}, x, low, high, step).as(x.dtype());
}

OPDOCK_PREPARING Value per_tensor(const Call& call) {
  return fake_quant(call, input_or_param(call, 1, 0, "min"), input_or_param(call, 2, 1, "max"));
}

OPDOCK_PREPARING Value per_channel(const Call& call) {
  const Shape channels{call.input(0).dim(-1)};
  return fake_quant(call, expect_shape(call.input(1), channels, "min"),
                    expect_shape(call.input(2), channels, "max"));
}

}  // namespace

OPDOCK_PREPARING void add_quantisation(Ops& ops) {
  ops.op("fake_quant_with_min_max_vars", per_tensor)
      .alias("fake_quant_with_min_max_args")
      .doc("x rounded to 2^bits levels from min to max, which may be further inputs.")
      .params("min,max,bits=8,narrow_range=false")
      .sample("float32[3,4] float32[]=-1 float32[]=2 --iargs=4")
      .sample("float32[5] --params=0,1 --bargs=true");
  ops.op("fake_quant_with_min_max_vars_per_channel", per_channel)
      .doc("x rounded to 2^bits levels, from inputs min to max that run along its last axis.")
      .params("bits=8,narrow_range=false")
      .sample("float32[3,2] float32[2]=-1,0 float32[2]=1,3");
}

}  // namespace opdock::nn
