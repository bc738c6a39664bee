// The gamma, beta and zeta functions, all computed in float64, in bounded time for any argument.
#include <cmath>
#include <opdock/plugin.hpp>

#include "common/formulas/incomplete_gamma.hpp"
#include "functions.hpp"

namespace opdock::special {
namespace {

/// A function of doubles as a functor.
template <auto Function>
struct InDouble;

template <class... Arguments, double (*Function)(Arguments...)>
struct InDouble<Function> {
  static constexpr int cost = 500;

  [[gnu::noinline]] double operator()(Arguments... arguments) const {
    return Function(arguments...);
  }
};

/// An op of `Arity` inputs that broadcast together. Integers alone give float32.
template <class Functor, size_t Arity>
Value in_double(const Call& call) {
  return [&]<size_t... I>(std::index_sequence<I...>) {
    DType type = DType::float32;
    for (size_t input = Arity; input-- > 0;)
      if (is_float(call.input(input).dtype())) type = call.input(input).dtype();
    return map<Types<double>>(Functor{}, call.input(I).as(DType::float64)...).as(type);
  }(std::make_index_sequence<Arity>{});
}

void add_ops(Ops& ops) {
  ops.op("lgamma", in_double<InDouble<log_gamma>, 1>).doc("ln |gamma(x)|.");
  ops.op("digamma", in_double<InDouble<digamma>, 1>).doc("The derivative of lgamma; NaN at poles.");
  ops.op("polygamma", in_double<InDouble<polygamma>, 2>)
      .doc("Derivative n of digamma at x, for inputs (n, x).")
      .sample("float32[4]=0,1,2,5 float32[3,4]");
  ops.op("zeta", in_double<InDouble<zeta>, 2>)
      .doc("Hurwitz's zeta function, the sum of (k + q)^-x from k = 0, for inputs (x, q).")
      .sample("float32[3]=1.5,2,7 float32[4,3]");
  ops.op("igamma", in_double<elementwise::Igamma, 2>)
      .doc("The regularised lower incomplete gamma function, for inputs (a, x).");
  ops.op("igammac", in_double<elementwise::Igammac, 2>)
      .doc("The regularised upper incomplete gamma function, for inputs (a, x).");
  ops.op("betainc", in_double<InDouble<betainc>, 3>)
      .doc("The regularised incomplete beta function, for inputs (a, b, x).")
      .sample("float32[2,3] float32[2,3] float32[3]=0.1,0.5,0.95");
}

}  // namespace
}  // namespace opdock::special

OPDOCK_PLUGIN("special", "1.0", ops) { opdock::special::add_ops(ops); }
