// ND4J's numbered conditions, and the elementwise formulas that test one.
#pragma once

#include <opdock/sdk/map.hpp>

#include "common/formulas/attributes.hpp"
#include "common/formulas/numbers.hpp"

namespace opdock::elementwise {

/// cond(v): one of sixteen tests of a value, most of them against `compare`.
struct Condition {
  double compare = 0;
  double eps = 1e-5;
  int64_t mode = 0;

  using Takes = WideNumbers;
  static constexpr auto doc = "Whether x meets condition `mode` against `compare`.";
  static constexpr FloatAttribute attributes[] = {{"compare", 0}, {"eps", 1e-5}, {"mode", 0}};
  static constexpr int cost = 30;
  static constexpr Isa widest = Isa::baseline;

  /// Checks the mode, and rounds the other arguments to the type of the call's first input.
  void prepare(const Call& call) {
    require(mode >= 0 && mode <= 15, "the condition mode must be from 0 to 15, but is {}", mode);
    compare = as_element(call, compare);
    eps = as_element(call, eps);
  }

  /// The condition of a call whose float arguments begin with compare, and have eps and mode from
  /// position `eps_at`.
  OPDOCK_PREPARING static Condition from(const Call& call, int64_t eps_at = 1) {
    Condition condition{call.param(0, 0)};
    condition.eps = call.param(eps_at, condition.eps);
    condition.mode = convert<int64_t>(call.param(eps_at + 1, 0));
    condition.prepare(call);
    return condition;
  }

  template <class T>
  bool operator()(T v) const {
    return holds(v, convert<T>(compare));
  }

  /// cond(v), with c in the place of `compare`.
  template <class T>
  bool holds(T v, T c) const {
    __extension__ using Exact = std::conditional_t<std::integral<T>, __int128, T>;
    const auto size = [](Exact x) { return x < 0 ? -x : x; };
    switch (mode) {
      case 0: return size(Exact{v} - c) <= convert<T>(eps);
      case 1: return size(Exact{v} - c) > convert<T>(eps);
      case 2: return v < c;
      case 3: return v > c;
      case 4: return v <= c;
      case 5: return v >= c;
      case 6: return size(v) < c;
      case 7: return size(v) > c;
      case 8: return std::isinf(v);
      case 9: return std::isnan(v);
      case 10: return v == c;
      case 11: return v != c;
      case 12: return size(v) >= c;
      case 13: return size(v) <= c;
      case 14: return std::isfinite(v);
      default: return !std::isfinite(v);
    }
  }
};

/// cond(x) against a second operand.
class MatchCondition {
 public:
  using Takes = WideNumbers;
  static constexpr auto doc = "Whether x meets condition `mode` against y; `compare` is not used.";
  static constexpr const auto& attributes = Condition::attributes;
  static constexpr int cost = Condition::cost;
  static constexpr Isa widest = Isa::baseline;

  void prepare(const Call& call) { condition_ = Condition::from(call, 1); }
  template <class T>
  bool operator()(T x, T y) const {
    return condition_.holds(x, y);
  }

 private:
  Condition condition_;
};

/// What the compare_and_* formulas have in common: `set` comes among the condition's arguments.
class Conditional {
 public:
  using Takes = WideNumbers;
  static constexpr FloatAttribute attributes[] = {
      {"compare", 0}, {"set", 0}, {"eps", 1e-5}, {"mode", 0}};
  static constexpr int cost = Condition::cost;
  static constexpr Isa widest = Isa::baseline;

  void prepare(const Call& call) {
    condition_ = Condition::from(call, 2);
    set_ = as_element(call, call.param(1, 0));
  }

 protected:
  Condition condition_;
  double set_ = 0;
};

struct CompareAndSet : Conditional {
  static constexpr auto doc = "y if y meets condition `mode`, else x; `set` is not used.";
  template <class T>
  T operator()(T x, T y) const {
    return condition_(y) ? y : x;
  }
};

}  // namespace opdock::elementwise
