// Where the extremes are.
#include "common/reductions/is_max.hpp"
#include "common/reductions/reductions.hpp"
#include "common/reductions/short_rows.hpp"
#include "statistics.hpp"

namespace opdock::statistics {
namespace {

template <class F>
Value position(const Value& x, const Shape& axes, bool keep_dims) {
  if (const std::optional<Value> found = reductions::position_in_short_rows<F>(x, axes, keep_dims))
    return *found;
  const bool fits_int64 = !is_float(x.dtype()) && x.dtype() != DType::uint64;
  const Value wide = fits_int64 ? x.as(DType::int64) : x;
  return fold<Types<float, double, int64_t, uint64_t>>(F{}, wide, axes, keep_dims);
}

/// |x|, in a type that holds that of the lowest integer too.
Value magnitudes(const Value& x) {
  if (is_float(x.dtype())) return map<Floats>(reductions::Magnitude{}, x);
  if (x.dtype() == DType::uint64) return x;
  return map<uint64_t(int64_t)>([](int64_t v) { return elementwise::magnitude(v); }, x);
}

template <class F, bool OfMagnitudes = false>
Value arg_extreme(const Call& call) {
  const Shape axes = requested_axes(call);
  const bool keep_dims = (call.keep_dims() || call.barg(0, false)) && !axes.empty();
  return position<F>(OfMagnitudes ? magnitudes(call.input(0)) : call.input(0), axes, keep_dims);
}

Value ismax(const Call& call) {
  const Value x = call.input(0);
  const Shape axes = requested_axes(call);
  return reductions::is_max(call, x, axes,
                            [&] { return position<reductions::ArgMax>(x, axes, true); });
}

}  // namespace

void add_positions(Ops& ops) {
  const auto add = [&](const char* name, Value (*make)(const Call&), const char* doc) -> OpSpec& {
    return ops.op(name, make)
        .doc(doc)
        .sample("float32[5,37] --iargs=1")
        .sample("int32[70,3] --iargs=0");
  };
  add("argmax", arg_extreme<reductions::ArgMax>,
      "The first position of the greatest x, row-major within the axes.")
      .params("axes...,keep_dims=false");
  add("argmin", arg_extreme<reductions::ArgMin>,
      "The first position of the least x, row-major within the axes.")
      .params("axes...,keep_dims=false");
  add("argamax", arg_extreme<reductions::ArgMax, true>, "argmax of |x|.")
      .params("axes...,keep_dims=false");
  add("argamin", arg_extreme<reductions::ArgMin, true>, "argmin of |x|.")
      .params("axes...,keep_dims=false");
  add("ismax", ismax, "True at the element that argmax picks, false elsewhere.").params("axes...");
}

}  // namespace opdock::statistics
