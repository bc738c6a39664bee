#pragma once

#include <cmath>
#include <opdock/plugin.hpp>

namespace opdock::random_ops {

void add_continuous(Ops& ops);
void add_discrete(Ops& ops);
void add_named(Ops& ops);

/// Normal draws, in the type in which `dtype` is computed.
Value normal_draws(const Call& call, const Shape& shape, DType dtype, double mean, double stddev);

inline void require_gamma_parameters(double alpha, double beta) {
  require(alpha > 0 && beta > 0 && std::isfinite(alpha) && std::isfinite(beta),
          "alpha and beta must be finite and positive, but are {} and {}", alpha, beta);
}

/// The v at which the gamma distribution of shape a has the cumulative probability u.
double gamma_quantile(double a, double u);

/// An exponential draw of rate lambda, from a uniform one.
template <class T>
T exponential_of(T u, T lambda) {
  return -math::log(std::max(u, std::numeric_limits<T>::min())) / lambda;
}

/// Tukey's approximation to the standard normal quantile.
inline double rough_normal_quantile(double u) {
  return 4.91 * (std::pow(u, 0.14) - std::pow(1 - u, 0.14));
}

/// A Poisson draw takes time that grows with the root of its mean.
inline constexpr double largest_poisson_mean = 1e9;

/// The sample call of an op that needs no input.
inline constexpr auto from_nothing = "--shape=7,19 --seed=1";

}  // namespace opdock::random_ops
