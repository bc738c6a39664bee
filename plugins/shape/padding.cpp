// Ops that put margins around a tensor.
#include <cmath>

#include "shape.hpp"

namespace opdock::shape_ops {
namespace {

/// x inside margins, each of which `set(margin, inside, axis)` fills. Along the axis, `margin` runs
/// outwards from the edge and `inside` inwards. Corners come from margins that are filled already.
template <class Set>
Value surround(const Call& call, const Value& x, const Shape& widths, const Set& set) {
  Shape sizes = x.shape();
  for (int64_t axis = 0; axis < x.rank(); ++axis)
    sizes[axis] = checked_sum(sizes[axis], checked_sum(widths[2 * axis], widths[(2 * axis) + 1]));
  if (sizes == x.shape()) return x;
  const Value result = call.allocate_like(x, x.dtype(), sizes);
  std::vector<Value> nested{result};
  for (int64_t axis = 0; axis < x.rank(); ++axis)
    nested.push_back(nested.back().slice(axis, widths[2 * axis], x.dim(axis)));
  nested.back().assign(x);
  for (int64_t axis = x.rank() - 1; axis >= 0; --axis) {
    const Value& whole = nested[axis];
    const Value& inside = nested[axis + 1];
    const int64_t before = widths[2 * axis];
    const int64_t after = widths[(2 * axis) + 1];
    if (before > 0) set(whole.slice(axis, before - 1, before, -1), inside, axis);
    if (after > 0) set(whole.slice(axis, before + x.dim(axis), after), flipped(inside, axis), axis);
  }
  return result;
}

OPDOCK_PREPARING Value mirrored(const Call& call, bool repeats_edge) {
  const Value x = call.input(0);
  const Shape widths = read_widths(call.input(1), x.rank());
  const int64_t skipped = repeats_edge ? 0 : 1;
  for (int64_t k = 0; k < std::ssize(widths); ++k)
    require(widths[k] == 0 || widths[k] <= x.dim(k / 2) - skipped,
            "shape {} is too small to mirror into widths {}", x.shape(), widths);
  return surround(call, x, widths, [&](const Value& margin, const Value& inside, int64_t axis) {
    margin.assign(inside.slice(axis, skipped, margin.dim(axis)));
  });
}

OPDOCK_PREPARING Value pad(const Call& call) {
  const int64_t mode = call.iarg(0, 0);
  require(mode >= 0 && mode <= 2,
          "the mode must be 0 (constant), 1 (reflect) or 2 (symmetric), but is {}", mode);
  if (mode != 0) return mirrored(call, mode == 2);
  const Value x = call.input(0);
  const Shape widths = read_widths(call.input(1), x.rank());
  const Value value = call.input_count() > 2 ? call.input(2) : call.constant(call.param(0, 0));
  // The value is read because a convolution can absorb zeros.
  const auto number = value.read_one<double>();
  if (number == 0 && !std::signbit(number)) return x.pad(widths);
  const Value scalar = value.reshape({});
  return surround(call, x, widths,
                  [&](const Value& margin, const Value& /*inside*/, int64_t /*axis*/) {
                    margin.assign(scalar);
                  });
}

OPDOCK_PREPARING Value mirror_pad(const Call& call) {
  const int64_t mode = call.iarg(0, 0);
  require(mode == 0 || mode == 1, "the mode must be 0 (reflect) or 1 (symmetric), but is {}", mode);
  return mirrored(call, mode == 1);
}

}  // namespace

OPDOCK_PREPARING Shape read_widths(const Value& input, int64_t axes) {
  require(input.size() == 2 * axes && (axes == 0 || input.dim(-1) == 2),
          "widths for {} axes must have shape [{}, 2], but have {}", axes, axes, input.shape());
  Shape widths = read_list(input, "widths");
  for (const int64_t width : widths) require(width >= 0, "widths {} must not be negative", widths);
  return widths;
}

OPDOCK_PREPARING void add_padding(Ops& ops) {
  ops.op("pad", pad)
      .doc(
          "x with margins of the widths in the second input: a constant (mode 0; the third input "
          "or `value`), reflected (1) or symmetric (2)")
      .attribute("mode", 0)
      .attribute("value", 0.0)
      .sample("float32[2,3] int32[2,2]=1,0,2,1")
      .sample("float32[2,3] int32[2,2]=1,0,2,1 --params=7");
  ops.op("mirror_pad", mirror_pad)
      .doc("x with margins of the widths in the second input: reflected (mode 0) or symmetric (1)")
      .attribute("mode", 0)
      .sample("float32[2,3] int32[2,2]=1,0,2,1");
}

}  // namespace opdock::shape_ops
