// Registers the numbered elementwise ops of one category, a row each.
//
// A formula that several families share is a functor (see sdk/map.hpp) that also says what it is:
//   using Takes = ...                its list of types
//   static constexpr auto doc        its line of documentation, in terms of x and y
//   static constexpr FloatAttribute attributes[]    those that its members take, if any
#pragma once

#include <opdock/plugin.hpp>

#include "common/formulas/attributes.hpp"

namespace opdock::elementwise {

/// A formula with its operands exchanged.
template <class F>
struct Reversed : F {
  static constexpr auto doc = F::reversed_doc;
  static constexpr Algebra algebra = Algebra::none;

  template <class T>
  T operator()(T x, T y) const {
    return F{}(y, x);
  }
};

/// A lambda with what a functor would declare.
template <class Lambda, int Cost, Isa Widest, Algebra Form = Algebra::none>
struct Declared : Lambda {
  static constexpr Algebra algebra = Form;
  static constexpr int cost = Cost;
  static constexpr Isa widest = Widest;
};

/// Marks a lambda as taking `Cost` additions' time for each element.
template <int Cost, class Lambda>
constexpr Declared<Lambda, Cost, Isa::avx512> costing(Lambda lambda) {
  return {lambda};
}

/// The same for one that is a formula which the host knows.
template <Algebra Form, int Cost, class Lambda>
constexpr Declared<Lambda, Cost, Isa::avx512, Form> known_as(Lambda lambda) {
  return {lambda};
}

/// Marks a lambda that calls libm, and so gains nothing from wider instructions.
template <class Lambda>
constexpr Declared<Lambda, 300, Isa::baseline> from_libm(Lambda lambda) {
  return {lambda};
}

class Family {
 public:
  Family(Ops& ops, Category category) : ops_(ops), category_(category) {}

  /// A row for a formula that describes itself.
  template <class F>
  void add(int64_t number, const char* name) const {
    OpSpec& spec = ops_.map<F, typename F::Takes>(name, {category_, number});
    if constexpr (requires { F::attributes; }) with_attributes(spec, F::attributes);
    describe(spec, F::doc);
  }

  /// A row for a lambda.
  template <class Takes, class Lambda>
  void add(int64_t number, const char* name, const char* doc, Lambda lambda) const {
    describe(ops_.map<Takes>(name, lambda, {category_, number}), doc);
  }

 private:
  /// Adds the formula, and what the category makes of y.
  OPDOCK_PREPARING void describe(OpSpec& spec, const char* formula) const {
    using enum Category;
    spec.doc(formula);
    if (category_ == scalar || category_ == scalar_bool || category_ == scalar_int)
      spec.doc("y is the scalar.");
    if (category_ == broadcast || category_ == broadcast_bool || category_ == broadcast_int)
      spec.doc("y runs along the given axes of x; with none, they broadcast as in NumPy.");
  }

  Ops& ops_;
  Category category_;
};

}  // namespace opdock::elementwise
