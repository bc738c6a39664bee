// Ops of two tensors of one shape.
#include "common/formulas/arithmetic.hpp"
#include "common/formulas/bits.hpp"
#include "common/formulas/comparison.hpp"
#include "common/formulas/division.hpp"
#include "common/formulas/incomplete_gamma.hpp"
#include "common/formulas/power.hpp"
#include "formulas.hpp"

using namespace opdock;
using namespace opdock::elementwise;

OPDOCK_PLUGIN("pairwise", "1.0", ops) {
  const Family family(ops, Category::pairwise);
  family.add<Add>(0, "add");
  family.add<Copy>(1, "copy");
  family.add<Divide>(2, "divide");
  family.add<Multiply>(3, "multiply");
  family.add<Pow>(4, "pow");
  family.add<ReverseSubtract>(5, "reverse_subtract");
  family.add<Subtract>(6, "subtract");
  family.add<Max>(7, "max");
  family.add<Min>(8, "min");
  family.add<Copy>(9, "copy2");
  family.add<Axpy>(10, "axpy");
  family.add<Reversed<Divide>>(11, "reverse_divide");
  family.add<CompareAndSet>(12, "compare_and_set");
  family.add<CompareAndReplace>(13, "compare_and_replace");
  family.add<Remainder>(14, "remainder");
  family.add<Fmod>(15, "fmod");
  family.add<Atan2>(16, "atan2");
  family.add<TruncateDiv>(17, "truncate_div");
  family.add<FloorDiv>(18, "floor_div");
  family.add<FloorMod>(19, "floor_mod");
  family.add<SquaredSubtract>(20, "squared_subtract");
  family.add<Reversed<TruncateMod>>(21, "reverse_mod");
  family.add<SafeDivide>(22, "safe_divide");
  family.add<Mod>(23, "mod");
  family.add<RelativeError>(24, "relative_error");
  family.add<BinaryRelativeError>(25, "binary_relative_error");
  family.add<BinaryMinAbsRelativeError>(26, "binary_min_abs_relative_error");
  family.add<LogicalOr>(27, "logical_or");
  family.add<LogicalXor>(28, "logical_xor");
  family.add<LogicalNand>(29, "logical_nand");
  family.add<LogicalAnd>(30, "logical_and");
  family.add<PowDerivative>(31, "pow_derivative");
  family.add<LogPoissonLoss>(32, "log_poisson_loss");
  family.add<LogPoissonLossFull>(33, "log_poisson_loss_full");
  family.add<AbsMax>(34, "abs_max");
  family.add<AbsMin>(35, "abs_min");
  family.add<TruncateMod>(36, "truncate_mod");
  family.add<ReplaceNans>(37, "replace_nans");
  family.add<SafeDivide>(38, "divide_no_nan");
  family.add<Igamma>(39, "igamma");
  family.add<Igammac>(40, "igammac");

  add_comparisons<Category::pairwise_bool>(ops);
  add_bit_ops<Category::pairwise_int>(ops);
}
