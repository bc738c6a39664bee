// ONNX's random ops. They draw through the SDK, since a standard op cannot be given a seed.
#include "common/operands/onnx.hpp"

namespace opdock::onnx {
namespace {

/// Standard draws, from the run's generator, or from a call's own seed. A model's seeds go to the
/// run's.
struct Draws {
  static constexpr int cost = 30;
  static constexpr Isa widest = Isa::avx2;
  Generator own;
  int64_t is_seeded, is_normal;

  void block(Stretch stretch, float* out) const {
    const Generator generator = is_seeded != 0 ? own : stretch.generator;
    const auto first = static_cast<uint32_t>(stretch.first);
    if (is_normal != 0)
      for (uint32_t i = 0; i < stretch.size; ++i)
        out[i] = random_normal_pair<float>(generator, 2 * (first + i), 1).cosine;
    else
      for (uint32_t i = 0; i < stretch.size; ++i)
        out[i] = random_uniform<float>(generator, first + i);
  }
};

OPDOCK_PREPARING Value draws(const Call& call, const Shape& shape, bool is_normal = false) {
  const bool is_seeded = call.has_attribute("seed");
  // The generator reads the low half of its node, in which the bits of a small float are all 0.
  const uint64_t spread =
      (std::bit_cast<uint64_t>(is_seeded ? real(call, "seed") : 0) >> 24) * 0x9E3779B97F4A7C15 >>
      24;
  return generate<float()>(call, Draws{{0, spread ^ 0xDEADBEEF}, is_seeded, is_normal}, shape, {},
                           !is_seeded);
}

OPDOCK_PREPARING Value stretched(const Value& standard, double gain, double shift, DType type) {
  require(is_float(type), "gives floats, but was asked for {}", type);
  return map<double(double)>([=](double v) { return (gain * v) + shift; }, standard).as(type);
}

/// Of the shape and type in the attributes, or like those of an input.
struct Random {
  bool is_normal, has_model;

  OPDOCK_PREPARING Value operator()(const Call& call) const {
    const Shape shape = has_model ? call.input(0).shape() : call.attribute<Shape>("shape");
    const DType type =
        named_type(call, "dtype", has_model ? call.input(0).dtype() : DType::float32);
    const Value standard = draws(call, shape, is_normal);
    return is_normal ? stretched(standard, real(call, "scale"), real(call, "mean"), type)
                     : stretched(standard, real(call, "high") - real(call, "low"),
                                 real(call, "low"), type);
  }
};

OPDOCK_PREPARING Value succeeds(const Call& call, const Value& chance, const Shape& shape) {
  return map<bool(float, float)>(std::less<>{}, draws(call, shape), chance);
}

OPDOCK_PREPARING Value bernoulli(const Call& call) {
  const Value p = expect_float(call.input(0), "the probabilities");
  return succeeds(call, p, p.shape()).as(named_type(call, "dtype", p.dtype()));
}

OPDOCK_PREPARING Value multinomial(const Call& call) {
  const Value logits = expect_rank(expect_float(call.input(0), "the logits"), 2, "the logits");
  const int64_t rows = logits.dim(0);
  const int64_t classes = logits.dim(1);
  const int64_t samples = integer(call, "sample_size");
  require(classes > 0, "there is no class to choose");
  const Value chosen = call.allocate(DType::int64, {rows, samples});
  const auto kernel = [=](const Run& /*run*/, const double* x, const float* u, int64_t* y,
                          double* sums) {
    for (int64_t row = 0; row < rows; ++row, x += classes) {
      const double top = *std::max_element(x, x + classes);
      double total = 0;
      for (int64_t k = 0; k < classes; ++k) sums[k] = total += std::exp(x[k] - top);
      require(total > 0, "row {} has no finite logit, or has a NaN or an infinity", row);
      for (int64_t k = row * samples; k < (row + 1) * samples; ++k)
        y[k] = std::upper_bound(sums, sums + classes - 1, u[k] * total) - sums;
    }
  };
  call.run({logits, draws(call, chosen.shape())},
           {chosen, call.allocate(DType::float64, {classes})}, kernel);
  return chosen.as(named_type(call, "dtype", DType::int32));
}

OPDOCK_PREPARING void dropout(const Call& call) {
  const Value x = call.input(0);
  const bool trains = is_before(call, 7) ? !flag(call, "is_test")
                                         : call.optional_input(2) && call.input(2).read_one() != 0;
  Value y = x;
  Value kept = call.constant(true).broadcast(x.shape());
  if (trains) {
    const double ratio =
        call.optional_input(1) ? call.input(1).read_one<double>() : real(call, "ratio");
    require(ratio >= 0 && ratio < 1, "the ratio must be from 0 to below 1, but is {}", ratio);
    kept = succeeds(call, call.constant(1 - ratio), x.shape());
    const auto scaled = [ratio](double v, bool is_kept) { return is_kept ? v / (1 - ratio) : 0; };
    y = map<double(double, bool)>(scaled, expect_float(x, "x"), kept).as(x.dtype());
  }
  call.result(y);
  call.result(is_before(call, 10) ? kept.as(x.dtype()) : kept);
}

OPDOCK_PREPARING OpSpec& with_seed(OpSpec& op) { return op.optional_attribute<double>("seed"); }

OPDOCK_PREPARING OpSpec& with_type(OpSpec& op) {
  return with_seed(op).optional_attribute<int64_t>("dtype");
}

OPDOCK_PREPARING void add_random(Ops& ops) {
  for (const bool has_model : {false, true}) {
    const char* const inputs = has_model ? "model" : "";
    OpSpec& normal = add(ops, has_model ? "RandomNormalLike" : "RandomNormal", inputs,
                         Random{true, has_model}, "normal draws.");
    OpSpec& uniform = add(ops, has_model ? "RandomUniformLike" : "RandomUniform", inputs,
                          Random{false, has_model}, "uniform draws.");
    with_type(normal.attribute("mean", 0.0).attribute("scale", 1.0));
    with_type(uniform.attribute("low", 0.0).attribute("high", 1.0));
    if (has_model) continue;
    for (OpSpec* op : {&normal, &uniform})
      op->attribute<Shape>("shape").sample("--attr=shape=3,40");
  }
  with_type(add(ops, "Bernoulli", "p", bernoulli, "1 with probability p, else 0."));
  with_type(
      add(ops, "Multinomial", "logits", multinomial, "classes drawn by the softmax of each row."))
      .attribute("sample_size", 1)
      .sample("float32[3,5] --attr=sample_size=9");
  with_seed(add(ops, "Dropout", "x, ratio?, training_mode?", dropout,
                "x, or in training x/(1 - ratio) with that share set to 0; which are kept."))
      .attribute("ratio", 0.5)
      .attribute("is_test", 0)
      .sample("float32[3,40]")
      .sample("float32[3,40] float32[]=0.25 bool[]=1");
}

}  // namespace
}  // namespace opdock::onnx

OPDOCK_PLUGIN("onnx_random", "1.0", ops) { opdock::onnx::add_random(ops); }
