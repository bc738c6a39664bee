// Ops of a tensor x and one number y.
#include "common/formulas/arithmetic.hpp"
#include "common/formulas/bits.hpp"
#include "common/formulas/comparison.hpp"
#include "common/formulas/division.hpp"
#include "common/formulas/incomplete_gamma.hpp"
#include "common/formulas/power.hpp"
#include "formulas.hpp"

using namespace opdock;
using namespace opdock::elementwise;

OPDOCK_PLUGIN("scalar", "1.0", ops) {
  const Family family(ops, Category::scalar);
  family.add<Add>(0, "add");
  family.add<Subtract>(1, "subtract");
  family.add<Multiply>(2, "multiply");
  family.add<Divide>(3, "divide");
  family.add<Reversed<Divide>>(4, "reverse_divide");
  family.add<ReverseSubtract>(5, "reverse_subtract");
  family.add<Max>(6, "max");
  family.add<ScalarElu>(7, "elu");
  family.add<EluDerivative>(8, "elu_derivative");
  family.add<Min>(13, "min");
  family.add<Copy>(14, "copy");
  family.add<Mod>(15, "mod");
  family.add<Reversed<TruncateMod>>(16, "reverse_mod");
  family.add<Remainder>(17, "remainder");
  family.add<Fmod>(18, "fmod");
  family.add<TruncateDiv>(19, "truncate_div");
  family.add<FloorDiv>(20, "floor_div");
  family.add<FloorMod>(21, "floor_mod");
  family.add<SquaredSubtract>(22, "squared_subtract");
  family.add<SafeDivide>(23, "safe_divide");
  family.add<AbsMax>(24, "abs_max");
  family.add<AbsMin>(25, "abs_min");
  family.add<Atan2>(26, "atan2");
  family.add<LogicalOr>(27, "logical_or");
  family.add<LogicalXor>(28, "logical_xor");
  family.add<LogicalNand>(29, "logical_nand");
  family.add<LogicalAnd>(30, "logical_and");
  family.add<Pow>(31, "pow");
  family.add<PowDerivative>(32, "pow_derivative");
  family.add<CompareAndSet>(33, "compare_and_set");
  family.add<LabelSmooth>(34, "label_smooth");
  family.add<LeakyRelu>(35, "leaky_relu");
  family.add<LeakyReluDerivative>(36, "leaky_relu_derivative");
  family.add<ReplaceNans>(37, "replace_nans");
  family.add<LogBase>(38, "log_base");
  family.add<Relu>(39, "relu");
  family.add<Relu6>(40, "relu6");
  family.add<UnitStep>(41, "step");
  family.add<ClipSymmetric>(42, "clip_symmetric");
  family.add<TruncateMod>(43, "truncate_mod");
  family.add<SquaredSubtract>(44, "squared_reverse_subtract");
  family.add<ReversePow>(45, "reverse_pow");
  family.add<SafeDivide>(46, "divide_no_nan");
  family.add<Igamma>(47, "igamma");
  family.add<Igammac>(48, "igammac");
  family.add<UnitStep>(49, "relu_derivative");

  add_comparisons<Category::scalar_bool>(ops);
  add_bit_ops<Category::scalar_int>(ops);
}
