// Discrete distributions, and the ops that choose among their inputs.
#include <numeric>

#include "random.hpp"

namespace opdock::random_ops {
namespace {

template <bool Rescaled>
struct Dropout {
  double p = 0.5;

  template <class T>
  T operator()(Draw<T> draw, T x) const {
    const T kept = Rescaled ? x / T(p) : x;
    return draw.uniform() < T(p) ? kept : 0;
  }
};

struct AlphaDropout {
  double p = 0.5;
  double a = 1;
  double b = 0;
  double alpha_prime = 0;

  template <class T>
  T operator()(Draw<T> draw, T x) const {
    return (T(a) * (draw.uniform() < T(p) ? x : T(alpha_prime))) + T(b);
  }
};

struct ProbabilisticMerge {
  double p = 0.5;

  template <class T>
  T operator()(Draw<T> draw, T x, T y) const {
    return draw.uniform() <= T(p) ? y : x;
  }
};

struct Bernoulli {
  double p = 0.5;

  template <class T>
  T operator()(Draw<T> draw) const {
    return (*this)(draw, T(p));
  }
  template <class T>
  T operator()(Draw<T> draw, T own_p) const {
    return draw.uniform() <= own_p ? 1 : 0;
  }
};

/// Element i counts the trials t = 1, 2, ... at which draw (i + 1) * t is below p. So, as in ND4J,
/// elements share draws.
template <class T>
struct Binomial {
  int64_t size, trials;
  int64_t trial_step;  ///< 1 if p has an entry for each trial, 0 if it has one for all.
  bool p_per_element;

  void operator()(const Run& run, const T* p, T* z) const {
    const Generator generator = run.generator();
    run.parallel_for(size, 8 * trials, [&](int64_t begin, int64_t end) {
      constexpr int64_t tile = 1024;
      for (; begin < end; begin += tile)
        vectorized(run.isa(), [=, self = *this] {
          self.count(generator, p, z, begin, std::min(end, begin + tile));
        });
    });
  }

  void count(Generator generator, const T* p, T* z, int64_t begin, int64_t end) const {
    std::fill(z + begin, z + end, 0);
    for (uint32_t t = 1; t <= trials; ++t) {
      const T shared_p = p[(t - 1) * trial_step];
      uint32_t index = static_cast<uint32_t>(begin + 1) * t;
      OPDOCK_INDEPENDENT
      for (int64_t i = begin; i < end; ++i, index += t)
        z[i] +=
            random_uniform<T>(generator, index) < (p_per_element ? p[i] : shared_p) ? T{1} : T{0};
    }
  }
};

template <bool PerElement>
Value binomial(const Call& call) {
  constexpr int64_t max_trials = 1 << 20;
  constexpr int64_t max_draws = int64_t{1} << 34;
  const DType dtype = random_dtype(call);
  const Value z = call.allocate(compute_type(dtype), random_shape(call));
  const double asked = call.param(0, 1);
  require(asked >= 0 && asked <= max_trials, "trials must be from 0 to {}, but is {}", max_trials,
          asked);
  const auto trials = static_cast<int64_t>(asked);
  require(checked_product(z.size(), trials) <= max_draws,
          "{} trials for each of {} elements are more than the limit of {} draws", trials, z.size(),
          max_draws);
  const bool given = call.input_count() > 0;
  Value p = given ? call.input(0) : call.constant(call.param(1, 0.5));
  if (given && PerElement) p = per_element(p, z.shape());
  const bool per_trial = given && !PerElement;
  require(!per_trial || p.size() >= trials, "{} trials need as many probabilities, but got {}",
          trials, p.size());
  dispatch<Floats>(dtype, [&]<class T>() {
    call.run({p}, {z}, Binomial<T>{z.size(), trials, per_trial, given && PerElement}, OD_DRAWS);
  });
  return z.as(dtype);
}

/// Sets each z[i] to `value(j)`, for the first j at which the ascending `bounds` reach draw i, or
/// for the last j if none does.
template <class Bound, class T>
void invert(const Run& run, std::span<const Bound> bounds, std::span<T> z, const auto& value) {
  const Generator generator = run.generator();
  run.parallel_for(std::ssize(z), 200, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      const auto u = random_uniform<Bound>(generator, i);
      z[i] = value(std::lower_bound(bounds.begin(), bounds.end() - 1, u) - bounds.begin());
    }
  });
}

Value choice(const Call& call) {
  const Value values = call.input(0);
  const Value chances = call.input(1);
  const int64_t count = values.size();
  const DType dtype = random_dtype(call);
  const Value z = call.allocate(compute_type(dtype), random_shape(call));
  const int64_t size = z.size();
  require(chances.size() == count, "{} values need as many probabilities, but got {}", count,
          chances.size());
  require(count > 0 || size == 0, "has no values to choose from");
  dispatch<Floats>(dtype, [&]<class T>() {
    const auto kernel = [=](const Run& run, const T* x, const T* p, T* out, T* bounds) {
      // The running maximum ascends even if some probability is negative or NaN.
      double sum = 0;
      for (int64_t j = 0; j < count; ++j) {
        sum += p[j];
        bounds[j] = std::max(j > 0 ? bounds[j - 1] : T{-1}, static_cast<T>(sum));
      }
      invert(run, std::span<const T>(bounds, count), std::span(out, size),
             [x](int64_t j) { return x[j]; });
    };
    call.run({values, chances}, {z, call.allocate(z.dtype(), {count})}, kernel, OD_DRAWS);
  });
  return z.as(dtype);
}

/// Poisson's cumulative probabilities, from `first`, over all counts that a draw could give.
struct PoissonTable {
  int64_t first;
  std::vector<double> cumulative;

  explicit PoissonTable(double lambda) {
    const auto mode = static_cast<int64_t>(lambda);
    const auto reach = static_cast<int64_t>(10 * std::sqrt(lambda)) + 40;
    first = std::max<int64_t>(0, mode - reach);
    std::vector<double>& terms = cumulative;
    terms.assign(mode + reach - first, 1);
    // Each term follows from its neighbour nearer the mode, so none can overflow.
    for (int64_t k = mode; k > first; --k) terms[k - first - 1] = terms[k - first] * k / lambda;
    for (int64_t k = mode + 1; k < mode + reach; ++k)
      terms[k - first] = terms[k - first - 1] * lambda / k;
    std::partial_sum(terms.begin(), terms.end(), terms.begin());
    const double total = terms.back();
    for (double& sum : terms) sum /= total;
    // A draw of exactly 0 is reached by the count 0, however unlikely that is.
    cumulative.insert(cumulative.begin(), 0);
  }

  double count_at(int64_t entry) const {
    return entry == 0 ? 0 : static_cast<double>(first + entry - 1);
  }
};

Value poisson(const Call& call) {
  const double lambda = call.param(0, 1);
  require(lambda >= 0 && lambda <= largest_poisson_mean, "lambda must be from 0 to 1e9, but is {}",
          lambda);
  const Value z = call.allocate(DType::float64, random_shape(call));
  const auto kernel = [table = PoissonTable(lambda), size = z.size()](const Run& run, double* out) {
    invert(run, std::span<const double>(table.cumulative), std::span(out, size),
           [&](int64_t entry) { return table.count_at(entry); });
  };
  call.run({}, {z}, kernel, OD_DRAWS);
  return z.as(random_dtype(call));
}

}  // namespace

void add_discrete(Ops& ops) {
  constexpr Category random = Category::random;
  ops.random<Dropout<false>>("dropout", {random, 1})
      .doc("x with probability p, else 0.")
      .attribute("p", 0.5);
  ops.random<Dropout<true>>("dropout_inverted", {random, 2})
      .doc("x/p with probability p, else 0.")
      .attribute("p", 0.5);
  ops.random<ProbabilisticMerge>("probabilistic_merge", {random, 3})
      .doc("y with probability p, else x.")
      .attribute("p", 0.5);
  ops.op("choice", {random, 5}, choice)
      .doc("Draws from the values x, whose probabilities are y.")
      .sample("float32[3] float32[3]=0.5,0.2,0.3 --shape=7,19 --seed=1");
  ops.random<Bernoulli>("bernoulli", {random, 7})
      .doc("1 with probability p, else 0. An input gives each element a p of its own.")
      .attribute("p", 0.5)
      .sample(from_nothing);
  ops.op("binomial", {random, 8}, binomial<false>)
      .doc("The number of successes in some trials. An input gives each trial a p of its own.")
      .params("trials=1,p=0.5")
      .sample("--params=5,0.3 --shape=7,19 --seed=1");
  ops.op("binomial_ex", {random, 9}, binomial<true>)
      .doc("The number of successes in some trials. An input gives each element a p of its own.")
      .params("trials=1,p=0.5")
      .sample("float32[7,19] --params=5 --seed=1");
  ops.random<AlphaDropout>("alpha_dropout", {random, 12})
      .doc("a*x + b with probability p, else a*alpha_prime + b.")
      .params("p=0.5,a=1,b=0,alpha_prime=0");
  ops.op("poisson", {random, 15}, poisson)
      .doc("Poisson draws of mean lambda.")
      .params("lambda=1")
      .sample(from_nothing);
}

}  // namespace opdock::random_ops
