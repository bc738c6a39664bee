// Sums, products, means and norms.
#include "common/reductions/rescaled.hpp"
#include "reduce.hpp"

namespace opdock::reductions {

void add_sums(Ops& ops) {
  using enum Category;
  ops.fold<Sum, Numbers>("sum", {reduce_same, 0}).doc("The sum of x. Integers wrap.");
  ops.fold<Product, Numbers>("prod", {reduce_same, 3}).doc("The product of x. Integers wrap.");
  ops.fold<Norm1, Numbers>("abs_sum", {reduce_same, 4}).doc("The sum of |x|. Integers wrap.");

  ops.fold<Mean, AsFloats>("mean", {reduce_float, 0}).doc("The mean of x; NaN if there is none.");
  ops.fold<SafeMeanOf<Magnitude>, AsFloats>("abs_mean", {reduce_float, 1}).doc("The mean of |x|.");
  ops.fold<Norm1, AsFloats>("norm1", {reduce_float, 2}).doc("The sum of |x|.");
  ops.fold<Norm2, AsFloats>("norm2", {reduce_float, 3}).doc("sqrt(sum(x^2)).");
  ops.fold<Norm2, AsFloats>("norm_frobenius", {reduce_float, 5}).doc("sqrt(sum(x^2)), as norm2.");
  ops.fold<SquaredNorm, AsFloats>("squared_norm", {reduce_float, 7}).doc("The sum of x^2.");
}

}  // namespace opdock::reductions
