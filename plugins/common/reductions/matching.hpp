// Reductions of the elements that pass a test. The core fuses the test into the reduction.
#pragma once

#include <opdock/sdk/fold_conventions.hpp>

#include "common/formulas/condition.hpp"

namespace opdock::reductions {

/// A functor over bools, applied to what `test` makes of the input.
template <class F>
struct Tested : F {
  Value (*test)(const Value& x);

  Value before(const Value& x) const { return test(x); }
};

/// An op that reduces `test(x)` by F.
template <class F>
auto testing(Value (*test)(const Value&)) {
  return [test](const Call& call) { return fold<Types<bool>>(Tested<F>{{}, test}, call); };
}

/// Whether each element meets the condition that the call's float arguments give.
inline Value meets_condition(const Value& x) {
  using elementwise::Condition;
  return map<Condition::Takes>(Condition::from(Call(x.call())), x);
}

}  // namespace opdock::reductions
