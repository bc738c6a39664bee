// ONNX's quantised ops.
#include "common/kernels/gemm.hpp"
#include "common/operands/onnx_window.hpp"
#include "common/operands/product.hpp"

namespace opdock::onnx {
namespace {

/// A scale or a zero point that is one number, or a vector along an axis of x, or has a number for
/// each block along that axis.
OPDOCK_PREPARING Value spread_over(const Value& x, const Value& given, int64_t axis,
                                   int64_t block = 0) {
  if (given.size() == 1 && given.rank() <= 1) return given.reshape({});
  axis = normalize_axis(axis, x.rank());
  if (block <= 0)
    return placed_at(expect_shape(given, {x.dim(axis)}, "a scale or zero point"), axis, x.rank());
  block = std::clamp<int64_t>(x.dim(axis), 1, block);
  Shape shape = x.shape();
  shape[axis] = divide_up(shape[axis], block);
  const Value blocks = with_axis(expect_shape(given, shape, "a scale or zero point"), axis + 1);
  Shape repeated = blocks.shape();
  repeated[axis + 1] = block;
  shape[axis] = checked_product(shape[axis], block);
  return blocks.broadcast(repeated).reshape(shape).slice(axis, 0, x.dim(axis));
}

struct RoundAndShift {
  template <class T>
  T operator()(T x, T zero_point) const {
    return std::nearbyint(x) + zero_point;
  }
};

/// All of QuantizeLinear in one pass, for its usual types. NaN gives 0, as a conversion does.
template <class Byte>
struct QuantiseToByte {
  static constexpr int cost = 5;
  static constexpr Isa widest = Isa::avx2;
  Byte operator()(float x, float scale, float zero_point) const {
    using Limits = std::numeric_limits<Byte>;
    const float steps = RoundAndShift{}(x / scale, zero_point);
    const float low = steps > Limits::min() ? steps : std::isnan(steps) ? 0 : Limits::min();
    return static_cast<Byte>(static_cast<int32_t>(low < Limits::max() ? low : Limits::max()));
  }
};

/// The conversion saturates.
OPDOCK_PREPARING Value quantised(const Value& steps, const Value& zero_point, DType type) {
  require(is_integer(type), "quantises to integers, not to {}", type);
  return map<Floats>(RoundAndShift{}, steps, zero_point.as(compute_type(steps.dtype()))).as(type);
}

OPDOCK_PREPARING Value parameter(const Call& call, int64_t index) {
  return spread_over(call.input(0), call.optional_input(index).value_or(call.constant(uint8_t{0})),
                     integer(call, "axis"), integer(call, "block_size"));
}

OPDOCK_PREPARING Value quantize_linear(const Call& call) {
  const Value scale = parameter(call, 1);
  const Value zero_point = parameter(call, 2);
  const DType precision =
      named_type(call, "precision", is_float(scale.dtype()) ? scale.dtype() : DType::float64);
  const DType type = named_type(call, "output_dtype", zero_point.dtype());
  if (precision == DType::float32 && type == DType::uint8)
    return map<uint8_t(float, float, float)>(QuantiseToByte<uint8_t>{}, call.input(0), scale,
                                             zero_point);
  if (precision == DType::float32 && type == DType::int8)
    return map<int8_t(float, float, float)>(QuantiseToByte<int8_t>{}, call.input(0), scale,
                                            zero_point);
  const Value steps = call.invoke("divide", {call.input(0).as(precision), scale.as(precision)});
  return quantised(expect_float(steps, "the precision"), zero_point, type);
}

struct Dequantise {
  float operator()(int32_t x, int32_t zero_point, float scale) const {
    return static_cast<float>(int64_t{x} - zero_point) * scale;
  }
};

/// Products and convolutions can see through this one, and multiply the integers.
template <class Byte>
struct DequantiseByte {
  static constexpr Algebra algebra = Algebra::dequantised;
  static constexpr Isa widest = Isa::avx2;
  float operator()(Byte x, Byte zero_point, float scale) const {
    return static_cast<float>(x - zero_point) * scale;
  }
};

OPDOCK_PREPARING Value dequantised(const Call& call, const Value& x, const Value& scale) {
  const Value zero_point = parameter(call, 2);
  const bool is_alike = zero_point.dtype() == x.dtype() || !call.optional_input(2);
  if (is_alike && x.dtype() == DType::uint8)
    return map<float(uint8_t, uint8_t, float)>(DequantiseByte<uint8_t>{}, x, zero_point, scale);
  if (is_alike && x.dtype() == DType::int8)
    return map<float(int8_t, int8_t, float)>(DequantiseByte<int8_t>{}, x, zero_point, scale);
  return map<float(int32_t, int32_t, float)>(Dequantise{}, x, zero_point, scale);
}

OPDOCK_PREPARING Value dequantize_linear(const Call& call) {
  const Value scale = parameter(call, 1);
  return dequantised(call, expect_integer(call.input(0), "x"), scale)
      .as(named_type(call, "output_dtype", scale.dtype()));
}

OPDOCK_PREPARING void dynamic_quantize_linear(const Call& call) {
  const Value x = expect_float(call.input(0), "x").as(DType::float32);
  const Value low = call.invoke("reduce_min", x);
  const auto scale_of = [](float least, float greatest) {
    const float range = std::max(greatest, 0.0F) - std::min(least, 0.0F);
    return range > 0 ? range / 255 : 1;
  };
  const Value scale = map<float(float, float)>(scale_of, low, call.invoke("reduce_max", x));
  const Value zero_point =
      map<float(float, float)>(
          [](float least, float step) { return std::nearbyint(-std::min(least, 0.0F) / step); },
          low, scale)
          .as(DType::uint8);
  call.result(map<uint8_t(float, float, float)>(QuantiseToByte<uint8_t>{}, x, scale, zero_point));
  call.result(scale);
  call.result(zero_point);
}

/// A scale or zero point of an operand. A vector runs along `axis`; any other shape broadcasts.
OPDOCK_PREPARING Value beside(const Value& x, const Value& given, int64_t axis) {
  return given.rank() > 1 ? given : spread_over(x, given, axis);
}

/// An operand of an integer product, and its zero point.
struct Factor {
  OPDOCK_PREPARING Factor(const Call& call, int64_t input, int64_t zero_point)
      : steps(expect_integer(call.input(input), "an operand")),
        zero(call.optional_input(zero_point) ? input_like(call, zero_point, input)
                                             : number_like(steps, 0)) {}

  /// Whether the integer kernels take it. It may have a zero point for each of so many columns.
  OPDOCK_PREPARING bool is_plain(int64_t columns) const {
    return size_of(steps.dtype()) == 1 && steps.size() > 0 && zero.rank() <= 1 &&
           (zero.size() == 1 || zero.size() == columns);
  }

  OPDOCK_PREPARING Value centred(int64_t axis, DType type) const {
    return Call(steps.call())
        .invoke("subtract",
                {steps.as(type), beside(steps, zero, axis).as(type).broadcast(steps.shape())});
  }

  Value steps, zero;
};

/// Sums wrap, as they would in 32 bits.
OPDOCK_PREPARING Value as_int32(const Value& sums) {
  return (is_float(sums.dtype()) ? sums.as(DType::int64) : sums).as(DType::int32);
}

/// Exact sums: int32 where that surely holds them, else float64.
OPDOCK_PREPARING Value multiplied(const Call& call, const Factor& a, const Factor& b) {
  if (a.is_plain(1) && b.is_plain(b.steps.rank() > 1 ? b.steps.dim(-1) : 1) && a.steps.rank() > 0 &&
      a.steps.dim(-1) <= gemm::most_exact_terms)
    return call.invoke("integer_matmul", {a.steps, b.steps, a.zero, b.zero});
  return product(a.centred(-2, DType::float64), b.centred(-1, DType::float64));
}

/// The same for a convolution.
OPDOCK_PREPARING Value convolved(const Call& call, const Factor& x, const Factor& w) {
  constexpr int64_t most_float32_terms = 256;
  const Shape kernel = kernel_of(call, w.steps);
  const bool is_grouped = integer(call, "group") != 1;
  const int64_t terms = element_count(w.steps.shape(), 1);
  if (!is_grouped && terms <= gemm::most_exact_terms && kernel.size() <= 3 && x.is_plain(1) &&
      w.is_plain(w.steps.dim(0)))
    return call.invoke("integer_convolution", {x.steps, w.steps, x.zero, w.zero},
                       window_over(call, x.steps, kernel));
  const bool is_short = is_grouped && size_of(x.steps.dtype()) == 1 &&
                        size_of(w.steps.dtype()) == 1 && terms <= most_float32_terms;
  const DType type = is_short ? DType::float32 : DType::float64;
  const Value sums = convolve(call, x.centred(1, type), w.centred(0, type));
  return is_short ? sums.as(DType::int32) : sums;
}

OPDOCK_PREPARING Value matmul_integer(const Call& call) {
  return as_int32(multiplied(call, {call, 0, 2}, {call, 1, 3}));
}

OPDOCK_PREPARING Value conv_integer(const Call& call) {
  return as_int32(convolved(call, {call, 0, 2}, {call, 1, 3}));
}

/// Sums in the units of the op's output, whose scale and zero point are inputs 6 and 7.
OPDOCK_PREPARING Value requantised(const Call& call, const Value& sums, int64_t first_axis,
                                   int64_t second_axis) {
  const auto rescaled = [](float sum, float first, float second, float result) {
    return sum * (first * second / result);
  };
  const Value steps = map<float(float, float, float, float)>(
      rescaled, sums, beside(sums, call.input(1), first_axis),
      beside(sums, call.input(4), second_axis),
      expect_shape(call.input(6), {}, "the result's scale"));
  return quantised(steps, expect_shape(call.input(7), {}, "the result's zero point"),
                   call.input(7).dtype());
}

OPDOCK_PREPARING Value qlinear_matmul(const Call& call) {
  return requantised(call, multiplied(call, {call, 0, 2}, {call, 3, 5}), -2, -1);
}

OPDOCK_PREPARING Value qlinear_conv(const Call& call) {
  expect_shape(call.input(1), {}, "the input's scale");
  Value sums = convolved(call, {call, 0, 2}, {call, 3, 5});
  if (const std::optional<Value> bias = call.optional_input(8))
    sums = map<float(double, double)>(
        std::plus<>{}, sums,
        placed_at(expect_shape(*bias, {sums.dim(1)}, "the bias"), 1, sums.rank()));
  return requantised(call, sums, 1, 1);
}

OPDOCK_PREPARING OpSpec& with_granularity(OpSpec& op) {
  return op.attribute("axis", 1).attribute("block_size", 0).attribute("output_dtype", 0);
}

OPDOCK_PREPARING void add_quantisation(Ops& ops) {
  with_granularity(add(ops, "QuantizeLinear", "x, scale, zero_point?", quantize_linear,
                       "x/scale rounded to even, plus the zero point, saturated."))
      .attribute("precision", 0)
      .attribute("saturate", 1)
      .uses("divide")
      .sample("float32[5,3] float32[3]=0.01,0.1,0.5 int8[3]=0,-5,100");
  with_granularity(add(ops, "DequantizeLinear", "x, scale, zero_point?", dequantize_linear,
                       "(x - zero_point)*scale."))
      .sample("uint8[5,4] float32[5,2] --attr=block_size=2");
  add(ops, "DynamicQuantizeLinear", "x", dynamic_quantize_linear,
      "x as uint8 over its own range and 0; the scale; the zero point.")
      .uses("reduce_min", "reduce_max");
  add(ops, "MatMulInteger", "a, b, a_zero_point?, b_zero_point?", matmul_integer,
      "MatMul of the operands less their zero points, as int32.")
      .uses("integer_matmul", "matmul", "subtract")
      .sample("uint8[5,7] uint8[7,3] uint8[]=2 uint8[3]");
  with_convolution(add(ops, "ConvInteger", "x, w, x_zero_point?, w_zero_point?", conv_integer,
                       "Conv of the operands less their zero points, as int32."))
      .uses("integer_convolution", "convolution", "subtract")
      .sample("uint8[1,3,5,6] uint8[4,3,2,2] uint8[]=2");
  add(ops, "QLinearMatMul", "a, a_scale, a_zero_point, b, b_scale, b_zero_point, scale, zero_point",
      qlinear_matmul, "MatMul of quantised operands, quantised.")
      .uses("integer_matmul", "matmul", "subtract")
      .sample(
          "uint8[5,7] float32[]=0.5 uint8[]=2 uint8[7,3] float32[3] uint8[3] float32[]=0.25 "
          "uint8[]=9");
  with_convolution(
      add(ops, "QLinearConv",
          "x, x_scale, x_zero_point, w, w_scale, w_zero_point, scale, zero_point, bias?",
          qlinear_conv, "Conv of quantised operands, quantised."))
      .uses("integer_convolution", "convolution", "subtract")
      .sample(
          "uint8[1,3,5,6] float32[]=0.5 uint8[]=2 uint8[4,3,2,2] float32[4] uint8[4] "
          "float32[]=0.25 uint8[]=9 int32[4]");
}

}  // namespace
}  // namespace opdock::onnx

OPDOCK_PLUGIN("onnx_quantisation", "1.0", ops) { opdock::onnx::add_quantisation(ops); }
