// Reductions to a position, counted in row-major order among the elements reduced.
#include <opdock/plugin.hpp>

#include "common/reductions/matching.hpp"
#include "common/reductions/reductions.hpp"
#include "common/reductions/short_rows.hpp"

namespace opdock::reductions {
namespace {

template <class Arg>
OPDOCK_PREPARING Value arg_extreme(const Call& call) {
  const std::optional<Value> found =
      call.input_count() == 1
          ? position_in_short_rows<Arg>(call.input(0), call.axes(), call.keep_dims())
          : std::nullopt;
  return found ? *found : fold<Numbers>(Arg{}, call);
}

/// The position of an extreme magnitude. As uint64, that of every integer is exact.
template <bool Greatest>
struct ArgAbsExtreme : ArgExtreme<Greatest, Magnitude> {
  Value before(const Value& x) const {
    if (!is_integer(x.dtype()) || x.dtype() == DType::uint64) return x;
    return map<uint64_t(int64_t)>([](int64_t v) { return elementwise::magnitude(v); }, x);
  }
};

/// The position of the last true element, or of the first; -1 if there is none.
template <bool Last>
struct TruePosition {
  static constexpr bool positional = true;

  template <class>
  int64_t identity() const {
    return -1;
  }
  int64_t step(int64_t found, Position at, bool x) const { return x ? merge(found, at) : found; }
  int64_t merge(int64_t a, int64_t b) const {
    return (Last ? a > b : static_cast<uint64_t>(a) < static_cast<uint64_t>(b)) ? a : b;
  }
};

}  // namespace
}  // namespace opdock::reductions

OPDOCK_PLUGIN("index_reduce", "1.0", ops) {
  using namespace opdock;
  using namespace opdock::reductions;
  using enum Category;
  using Magnitudes = Types<float, double, uint64_t>;
  ops.op("arg_max", {index_reduce, 0}, arg_extreme<ArgMax>)
      .doc("The first position of the greatest x, a NaN counting as -inf.");
  ops.op("arg_min", {index_reduce, 1}, arg_extreme<ArgMin>)
      .doc("The first position of the least x, a NaN counting as inf.");
  ops.fold<ArgAbsExtreme<true>, Magnitudes>("arg_abs_max", {index_reduce, 2})
      .doc("The first position of the greatest |x|, a NaN counting as 0.");
  ops.fold<ArgAbsExtreme<false>, Magnitudes>("arg_abs_min", {index_reduce, 3})
      .doc("The first position of the least |x|, a NaN counting as inf.");
  with_attributes(
      ops.op("first_index", {index_reduce, 4}, testing<TruePosition<false>>(meets_condition)),
      elementwise::Condition::attributes)
      .doc("The first position that meets condition `mode` against `compare`, or -1.");
  with_attributes(
      ops.op("last_index", {index_reduce, 5}, testing<TruePosition<true>>(meets_condition)),
      elementwise::Condition::attributes)
      .doc("The last position that meets condition `mode` against `compare`, or -1.");
}
