// Comparisons and logic: the formulas with bool results.
#pragma once

#include "common/formulas/condition.hpp"
#include "common/formulas/family.hpp"

namespace opdock::elementwise {

struct Comparison {
  using Takes = WideTypes;
  static constexpr int cost = 1;
};

struct Equal : Comparison {
  static constexpr auto doc = "x == y.";
  bool operator()(auto x, auto y) const { return x == y; }
};

struct NotEqual : Comparison {
  static constexpr auto doc = "x != y, which is true if either is NaN.";
  bool operator()(auto x, auto y) const { return x != y; }
};

struct Greater : Comparison {
  static constexpr auto doc = "x > y.";
  bool operator()(auto x, auto y) const { return x > y; }
};

struct GreaterEqual : Comparison {
  static constexpr auto doc = "x >= y.";
  bool operator()(auto x, auto y) const { return x >= y; }
};

struct Less : Comparison {
  static constexpr auto doc = "x < y.";
  bool operator()(auto x, auto y) const { return x < y; }
};

struct LessEqual : Comparison {
  static constexpr auto doc = "x <= y.";
  bool operator()(auto x, auto y) const { return x <= y; }
};

struct EpsEqual : Comparison {
  static constexpr auto doc = "|x - y| <= 1e-12, which is false for two infinities.";
  static constexpr Isa widest = Isa::avx2;
  template <class T>
  bool operator()(T x, T y) const {
    return magnitude(minus(x, y)) <= magnitude(static_cast<T>(1e-12));
  }
};

/// Logic in which every element but `false_value` is true.
class Connective : public Comparison {
 public:
  static constexpr FloatAttribute attributes[] = {{"false_value", 0}};
  static constexpr Isa widest = Isa::avx2;

  void prepare(const Call& call) { false_value_ = as_element(call, call.param(0, 0)); }

 protected:
  /// How many of the operands are true.
  template <class T>
  int truths(T x, T y) const {
    return (x != convert<T>(false_value_)) + (y != convert<T>(false_value_));
  }

 private:
  double false_value_ = 0;
};

struct BoolAnd : Connective {
  static constexpr auto doc = "Whether both x and y differ from `false_value`.";
  bool operator()(auto x, auto y) const { return truths(x, y) == 2; }
};

struct BoolOr : Connective {
  static constexpr auto doc = "Whether x or y differs from `false_value`.";
  bool operator()(auto x, auto y) const { return truths(x, y) != 0; }
};

struct BoolXor : Connective {
  static constexpr auto doc = "Whether exactly one of x and y differs from `false_value`.";
  bool operator()(auto x, auto y) const { return truths(x, y) == 1; }
};

/// The rows of scalar_bool, pairwise_bool and broadcast_bool, which are numbered alike.
template <Category Of>
void add_comparisons(Ops& ops) {
  const Family family(ops, Of);
  family.add<Equal>(0, "equal");
  family.add<Greater>(1, "greater");
  family.add<Less>(2, "less");
  family.add<EpsEqual>(3, "eps_equal");
  family.add<GreaterEqual>(4, "greater_equal");
  family.add<MatchCondition>(5, "match_condition");
  family.add<NotEqual>(6, "not_equal");
  family.add<BoolAnd>(7, "bool_and");
  family.add<BoolOr>(8, "bool_or");
  family.add<BoolXor>(9, "bool_xor");
  family.add<NotEqual>(10, "binary_not");
  family.add<LessEqual>(11, "less_equal");
}

}  // namespace opdock::elementwise
