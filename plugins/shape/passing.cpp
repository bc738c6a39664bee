// Ops that hand their input on: as it is, checked, or as another type.
#include <cmath>

#include "shape.hpp"

namespace opdock::shape_ops {
namespace {

OPDOCK_PREPARING Value identity(const Call& call) { return call.input(0); }

OPDOCK_PREPARING void identity_n(const Call& call) {
  call.result(call.input(0));
  for (int64_t index = 1; index < call.input_count(); ++index) call.result(call.input(index));
}

OPDOCK_PREPARING Value noop(const Call& call) { return call.constant(false); }

/// Strings reach ops as uint8 vectors. These are the ones among the inputs after the first.
OPDOCK_PREPARING std::vector<Value> with_messages(const Call& call) {
  std::vector<Value> reads{call.input(0)};
  for (int64_t index = 1; index < call.input_count(); ++index) {
    const Value input = call.input(index);
    if (input.dtype() == DType::uint8 && input.rank() == 1) reads.push_back(input);
  }
  return reads;
}

/// The start of a string from a file, made safe to print, as a suffix for an error message.
OPDOCK_PREPARING std::string quoted(std::span<const uint8_t> text) {
  std::string safe;
  for (const uint8_t byte : text.first(std::min<size_t>(text.size(), 200)))
    safe += byte >= ' ' && byte <= '~' ? static_cast<char>(byte) : '?';
  return safe.empty() ? safe : " \"" + safe + '"';
}

OPDOCK_PREPARING Value assert_true(const Call& call) {
  const std::vector<Value> reads = with_messages(call);
  Shape sizes(reads.size());
  for (size_t k = 0; k < reads.size(); ++k) sizes[k] = reads[k].size();
  const Value done = call.allocate(DType::boolean, {});
  call.run(
      reads, {done},
      [sizes](const Run& run, const bool* condition, bool* dummy) {
        *dummy = false;
        if (sizes[0] == 0 || std::memchr(condition, 0, sizes[0]) == nullptr) return;
        std::string message;
        for (size_t k = 1; k < sizes.size(); ++k)
          message += quoted({run.in<uint8_t>(k), static_cast<size_t>(sizes[k])});
        fail("the condition is false{}", message);
      },
      OD_CHECKS);
  return done;
}

struct RequireFinite {
  std::string message;

  template <class T>
  void block(Stretch stretch, T* out, const T* x) const {
    int faults = 0;
    for (int64_t i = 0; i < stretch.size; ++i) {
      faults |= !(std::abs(x[i]) <= std::numeric_limits<T>::max());
      out[i] = x[i];
    }
    require(faults == 0, "found NaN or an infinity{}", message);
  }
};

OPDOCK_PREPARING Value check_numerics(const Call& call) {
  const std::vector<Value> in = with_messages(call);
  if (!is_float(in[0].dtype())) return in[0];
  return map<Floats>(RequireFinite{in.size() > 1 ? quoted(elements<uint8_t>(in[1])) : ""}, in[0]);
}

OPDOCK_PREPARING Value cast(const Call& call) { return call.input(0).as(coded_type(call, 0)); }

/// The bytes of x as a type that is no wider. A narrower one adds a last axis.
OPDOCK_PREPARING Value view_as(const Value& x, DType type) {
  const int64_t pieces = size_of(x.dtype()) / size_of(type);
  if (pieces == 1) return x.view(0, x.shape(), x.strides(), type);
  Shape steps = x.strides();
  for (int64_t& step : steps) step = checked_product(step, pieces);
  return x.view(0, joined(x.shape(), {pieces}), joined(steps, {1}), type);
}

OPDOCK_PREPARING Value bitcast(const Call& call) {
  const Value x = call.input(0);
  const DType type = coded_type(call, 0);
  require(type != DType::boolean || x.dtype() == type, "the bytes of {} are not all valid as bool",
          x.dtype());
  const int64_t pieces = size_of(type) / size_of(x.dtype());
  if (pieces <= 1) return view_as(x, type);
  require(x.rank() > 0 && x.dim(-1) == pieces, "{} as {} needs a last axis of {}, but got shape {}",
          x.dtype(), type, pieces, x.shape());
  // A view would not be aligned for the wider type.
  const Value wide = call.allocate(type, subshape(x.shape(), 0, x.rank() - 1));
  view_as(wide, x.dtype()).assign(x);
  return wide;
}

}  // namespace

OPDOCK_PREPARING void add_passing(Ops& ops) {
  ops.op("identity", identity).alias("linear").doc("x itself");
  ops.op("stop_gradient", identity).alias("StopGradient").doc("x itself");
  ops.op("identity_n", identity_n).doc("Each input, as it is");
  ops.op("noop", noop).doc("A dummy scalar, which only orders a graph's nodes");
  ops.op("Assert", assert_true)
      .doc(
          "A dummy scalar; fails, quoting any further inputs that are text, unless all of the "
          "first is true")
      .sample("bool[2]=1,1");
  ops.op("check_numerics", check_numerics)
      .doc("x; fails, quoting the second input, if it holds NaN or an infinity");
  ops.op("cast", cast)
      .alias("Cast")
      .doc("x converted to another type; floats truncate and saturate")
      .params("type_code")
      .sample("float32[2,3] --iargs=9");
  ops.op("bitcast", bitcast)
      .doc("The bytes of x as another type; a narrower one adds a last axis, a wider consumes it")
      .params("type_code")
      .sample("float32[2,3] --iargs=11")
      .sample("int16[3,2] --iargs=9");
}

}  // namespace opdock::shape_ops
