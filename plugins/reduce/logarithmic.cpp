// Sums whose terms take logarithms and powers.
#include <algorithm>

#include "reduce.hpp"

namespace opdock::reductions {
namespace {

struct Surprise {
  static constexpr int cost = 16;
  template <class T>
  T operator()(T x) const {
    return x == 0 ? 0 : -x * math::log(x);
  }
};

struct Entropy : SumOf<Surprise> {
  enum Unit { nats, bits, log_of_nats } unit;

  template <class T>
  T finish(T sum, int64_t /*count*/) const {
    if (unit == log_of_nats) return math::log(sum);
    return unit == bits ? sum * std::numbers::log2e_v<T> : sum;
  }
};

struct PowerScale {
  using Peak = AbsMax;
  double p = 2;

  template <class T>
  T relative(T x, T peak) const {
    const T ratio = std::abs(x) == peak ? 1 : std::abs(x) / peak;
    return math::exp(exponent<T>() * math::log(ratio));
  }
  template <class T>
  T result(T peak, T sum) const {
    return peak == 0 && !std::isnan(sum) ? 0 : static_cast<T>(peak * root(sum));
  }

 private:
  template <class T>
  T exponent() const {
    return static_cast<T>(
        std::clamp<double>(p, std::numeric_limits<T>::min(), std::numeric_limits<T>::max()));
  }
  [[gnu::noinline]] double root(double sum) const { return std::pow(sum, 1 / p); }
};

Value norm_p(const Call& call) {
  const double p = call.param(0, 2);
  require(p > 0 && std::isfinite(p), "p must be finite and positive, but is {}", p);
  return fold<AsFloats>(ScaledSum<PowerScale>{{p}}, call);
}

struct BenchmarkTerm {
  static constexpr int cost = 1000;
  template <class T>
  T operator()(T x) const {
    return static_cast<T>(term(x));
  }

  [[gnu::noinline]] static double term(double x) {
    using std::numbers::e;
    using std::numbers::pi;
    return (x * x * x) + (std::log(x) * std::sin(x) * std::sqrt(pi / x) / std::tanh(e * pi * x)) -
           std::atan(e / x);
  }
};

}  // namespace

void add_logarithmic(Ops& ops) {
  using enum Category;
  const auto entropy = [](Entropy::Unit unit) {
    return [unit](const Call& call) { return fold<AsFloats>(Entropy{{}, unit}, call); };
  };
  ops.op("entropy", {reduce_float, 8}, entropy(Entropy::nats))
      .doc("-sum(x*ln(x)), a zero adding nothing.");
  ops.op("log_entropy", {reduce_float, 9}, entropy(Entropy::log_of_nats)).doc("ln(entropy(x)).");
  ops.op("shannon_entropy", {reduce_float, 10}, entropy(Entropy::bits))
      .doc("-sum(x*log2(x)), a zero adding nothing.");
  ops.op("norm_p", {reduce_float, 6}, norm_p)
      .doc("sum(|x|^p)^(1/p), for p > 0.")
      .attribute("p", 2.0);
  ops.fold<LogSumExp, AsFloats>("log_sum_exp", {reduce_float, 11})
      .doc("ln(sum(exp(x))), without overflow.");
  ops.fold<SumOf<BenchmarkTerm>, Floats>("benchmark_sum", {reduce_same, 7})
      .doc("sum(x^3 + ln(x)*sin(x)*sqrt(pi/x)/tanh(e*pi*x) - atan(e/x)), ND4J's timing load.");
  ops.fold<MeanOf<BenchmarkTerm>, Floats>("benchmark_mean", {reduce_float, 12})
      .doc("benchmark_sum, divided by the number of elements.");
}

}  // namespace opdock::reductions
