// Ops of a tensor x and a tensor y that repeats over some of its axes.
#include "common/formulas/arithmetic.hpp"
#include "common/formulas/bits.hpp"
#include "common/formulas/comparison.hpp"
#include "common/formulas/division.hpp"
#include "common/formulas/incomplete_gamma.hpp"
#include "common/formulas/power.hpp"

using namespace opdock;
using namespace opdock::elementwise;

OPDOCK_PLUGIN("broadcast", "1.0", ops) {
  const Family family(ops, Category::broadcast);
  family.add<Add>(0, "add");
  family.add<Subtract>(1, "subtract");
  family.add<Multiply>(2, "multiply");
  family.add<Divide>(3, "divide");
  family.add<Reversed<Divide>>(4, "reverse_divide");
  family.add<ReverseSubtract>(5, "reverse_subtract");
  family.add<Copy>(6, "copy");
  family.add<Pow>(7, "pow");
  family.add<Min>(13, "min");
  family.add<Max>(14, "max");
  family.add<AbsMin>(15, "abs_min");
  family.add<AbsMax>(16, "abs_max");
  family.add<SquaredSubtract>(17, "squared_subtract");
  family.add<FloorMod>(18, "floor_mod");
  family.add<FloorDiv>(19, "floor_div");
  family.add<Reversed<TruncateMod>>(20, "reverse_mod");
  family.add<SafeDivide>(21, "safe_divide");
  family.add<Mod>(22, "mod");
  family.add<TruncateDiv>(23, "truncate_div");
  family.add<Atan2>(26, "atan2");
  family.add<LogicalOr>(27, "logical_or");
  family.add<LogicalXor>(28, "logical_xor");
  family.add<LogicalNand>(29, "logical_nand");
  family.add<LogicalAnd>(30, "logical_and");
  family.add<SafeDivide>(31, "divide_no_nan");
  family.add<Igamma>(32, "igamma");
  family.add<Igammac>(33, "igammac");
  family.add<PowDerivative>(34, "pow_derivative");

  add_comparisons<Category::broadcast_bool>(ops);
  add_bit_ops<Category::broadcast_int>(ops);
}
