// The greatest and the least. All of them skip NaN.
#include "reduce.hpp"

namespace opdock::reductions {

void add_extremes(Ops& ops) {
  using enum Category;
  ops.fold<Max, Numbers>("max", {reduce_same, 1})
      .doc("The greatest x, skipping NaN; of none, -inf or the lowest integer.");
  ops.fold<Min, Numbers>("min", {reduce_same, 2})
      .doc("The least x, skipping NaN; of none, inf or the highest integer.");
  ops.fold<AbsMax, Numbers>("abs_max", {reduce_same, 5})
      .doc("The greatest |x|, skipping NaN; of none, 0.");
  ops.fold<AbsMin, Numbers>("abs_min", {reduce_same, 6})
      .doc("The least |x|, skipping NaN; of none, inf or the highest integer.");
  ops.fold<AbsMax, AsFloats>("norm_max", {reduce_float, 4})
      .doc("The greatest |x|, skipping NaN; of none, 0.");
}

}  // namespace opdock::reductions
