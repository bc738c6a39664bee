// Continuous distributions, and linspace, which ND4J counts among them.
#include "common/formulas/incomplete_gamma.hpp"
#include "random.hpp"

namespace opdock::random_ops {
namespace {

struct Uniform {
  double from = 0;
  double to = 1;

  template <class T>
  T operator()(Draw<T> draw) const {
    return T(from) + (draw.uniform() * (T(to) - T(from)));
  }
};

/// The values of `Draw::normal`, with each pair computed once.
template <class T>
struct GaussianPairs {
  T mean, stddev;
  int64_t size;

  void operator()(const Run& run, T* z) const {
    const int64_t half = size - (size / 2);
    const Generator generator = run.generator();
    run.parallel_for(size / 2, 50, [&](int64_t begin, int64_t end) {
      vectorized(run.isa(), [=, scale = stddev, shift = mean] {
        auto index = static_cast<uint32_t>(begin);
        OPDOCK_INDEPENDENT
        for (int64_t i = begin; i < end; ++i, ++index) {
          const auto pair = random_normal_pair<T>(generator, index, half);
          z[i] = (pair.cosine * scale) + shift;
          z[i + half] = (pair.sine * scale) + shift;
        }
      });
    });
    if (size % 2 != 0)
      z[half - 1] = (random_normal_pair<T>(generator, half - 1, half).cosine * stddev) + mean;
  }
};

/// A numbered op's normal draws, in the type in which it computes.
Value draws_about_means(const Call& call) {
  const bool own_means = call.input_count() > 0;
  const Value z = normal_draws(call, random_shape(call), random_dtype(call),
                               own_means ? 0 : call.param(0, 0), call.param(1, 1));
  if (!own_means) return z;
  return map<Floats>(std::plus<>{}, z, per_element(call.input(0), z.shape()).as(z.dtype()));
}

Value gaussian(const Call& call) { return draws_about_means(call).as(random_dtype(call)); }

struct Exp {
  static constexpr int cost = 12;
  template <class T>
  T operator()(T x) const {
    return math::exp(x);
  }
};

Value log_normal(const Call& call) {
  return map<Floats>(Exp{}, draws_about_means(call)).as(random_dtype(call));
}

struct TruncatedNormal {
  double mean = 0;
  double stddev = 1;

  static constexpr int cost = 100;

  /// As in ND4J, there are two tries at most, and in the first half the second repeats the first.
  template <class T>
  T operator()(Draw<T> draw) const {
    const auto scaled = [&](T normal) { return (normal * T(stddev)) + T(mean); };
    const auto is_near = [&](T z) { return std::abs(z - T(mean)) <= 2 * std::abs(T(stddev)); };
    const T first = scaled(draw.normal());
    const T second = scaled(random_normal_pair<T>(draw.generator, draw.index, draw.half).cosine);
    const T fallback = is_near(second) ? second : T(mean);
    return is_near(first) ? first : fallback;
  }
};

template <bool OfComplement>
struct Exponential {
  double lambda = 1;

  static constexpr int cost = 20;

  template <class T>
  T operator()(Draw<T> draw) const {
    const T u = OfComplement ? 1 - draw.uniform() : draw.uniform();
    return exponential_of(u, T(lambda));
  }
};

struct Gamma {
  double alpha = 1;
  double beta = 1;

  static constexpr int cost = 10000;

  void prepare(const Call& /*call*/) const { require_gamma_parameters(alpha, beta); }
  template <class T>
  T operator()(Draw<T> draw) const {
    return T(gamma_quantile(alpha, draw.uniform()) / beta);
  }
};

struct Linspace {
  double from, to, step, last;

  void block(Stretch stretch, double* out) const {
    for (int64_t i = 0; i < stretch.size; ++i) {
      const auto index = static_cast<double>(stretch.first + i);
      const double t = index / last;
      const double between = last == 0 ? from : (from * (1 - t)) + (t * to);
      out[i] = step != 0 ? from + (index * step) : between;
    }
  }
};

/// It draws nothing, but advances the generator like the rest.
Value linspace(const Call& call) {
  const Shape shape = random_shape(call);
  const Linspace spacing{call.param(0, 0), call.param(1, 1), call.param(2, 0),
                         static_cast<double>(element_count(shape)) - 1};
  return generate<double()>(call, spacing, shape, {}, true).as(random_dtype(call));
}

}  // namespace

// ln P(a, v) is concave in ln v, so Newton's method converges there.
[[gnu::noinline]] double gamma_quantile(double a, double u) {
  if (u == 0) return 0;
  double least = 0;
  if (a < 20) {
    least =
        std::pow(u * std::tgamma(a + 1), 1 / a);  // P(a, v) < v^a / Gamma(a + 1), barely near 0.
    if (least < 1e-17) return least;
  }
  // Wilson and Hilferty's cube.
  const double z = rough_normal_quantile(u);
  double v = std::max(least, a * std::pow(1 - (1 / (9 * a)) + (z / (3 * std::sqrt(a))), 3));
  if (a > 1e18) return v;  // The spread is so small that this is right to nine digits.
  for (int round = 0; round < 64; ++round) {
    const double p = elementwise::incomplete_gamma(a, v).lower;
    const double step = std::log(u / p) * p / (a * elementwise::gamma_leading_term(a, v));
    v = std::max(least, v * std::exp(step));
    if (std::abs(step) * std::sqrt(a + 1) < 1e-6) break;
  }
  return v;
}

Value normal_draws(const Call& call, const Shape& shape, DType dtype, double mean, double stddev) {
  return dispatch<Floats>(dtype, [&]<class T>() {
    const Value z = call.allocate(dtype_of<T>(), shape);
    call.run({}, {z}, GaussianPairs<T>{T(mean), T(stddev), z.size()}, OD_DRAWS);
    return z;
  });
}

void add_continuous(Ops& ops) {
  constexpr Category random = Category::random;
  constexpr auto own_means = "An input gives each element a mean of its own.";
  ops.random<Uniform>("uniform", {random, 0})
      .doc("Uniform draws between `from` and `to`.")
      .attribute("from", 0.0)
      .attribute("to", 1.0)
      .sample(from_nothing);
  ops.op("linspace", {random, 4}, linspace)
      .doc("Evenly spaced values from `from`: `step` apart, or ending at `to` if that is 0.")
      .params("from=0,to=1,step=0")
      .sample(from_nothing);
  ops.op("gaussian", {random, 6}, gaussian)
      .doc("Normal draws.")
      .doc(own_means)
      .attribute("mean", 0.0)
      .attribute("stddev", 1.0)
      .sample(from_nothing)
      .sample("float32[7,19] --seed=1");
  ops.op("log_normal", {random, 10}, log_normal)
      .doc("The exponentials of normal draws.")
      .doc(own_means)
      .attribute("mean", 0.0)
      .attribute("stddev", 1.0)
      .sample(from_nothing);
  ops.random<TruncatedNormal>("truncated_normal", {random, 11})
      .doc("Normal draws within 2*stddev of the mean. As in ND4J, 2.3% are the mean itself.")
      .attribute("mean", 0.0)
      .attribute("stddev", 1.0)
      .sample(from_nothing);
  ops.random<Exponential<false>>("exponential", {random, 13})
      .doc("Exponential draws of rate lambda, as -ln(u)/lambda.")
      .params("lambda=1")
      .sample(from_nothing);
  ops.random<Exponential<true>>("exponential_inv", {random, 14})
      .doc("Exponential draws of rate lambda, as -ln(1 - u)/lambda.")
      .params("lambda=1")
      .sample(from_nothing);
  ops.random<Gamma>("gamma", {random, 16})
      .doc("Gamma draws of shape alpha and rate beta.")
      .params("alpha=1,beta=1")
      .sample(from_nothing);
}

}  // namespace opdock::random_ops
