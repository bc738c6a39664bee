// The random ops, by the statistics of their draws. Each bound is five standard errors or more.
#include <cmath>
#include <numeric>
#include <opdock/registry.hpp>

#include "support/support.hpp"

namespace opdock::test {
namespace {

constexpr int64_t count = 40000;

struct Moments {
  explicit Moments(const Tensor& x) {
    const std::vector<double> values = x.to_vector<double>();
    const auto size = static_cast<double>(values.size());
    mean = std::accumulate(values.begin(), values.end(), 0.0) / size;
    for (size_t i = 0; i < values.size(); ++i) {
      variance += (values[i] - mean) * (values[i] - mean) / size;
      correlation += (values[i] - mean) * (values[(i + 1) % values.size()] - mean) / size;
    }
    correlation /= variance;
  }

  double mean = 0, variance = 0, correlation = 0;
};

/// By the run's seed, and by a node's own.
void check_draws(const std::string& op, const std::vector<Tensor>& inputs,
                 const Attributes& attributes, double mean, double variance) {
  for (const int64_t seed : {-1, 0, 1, 12345}) {
    BOOST_TEST_INFO_SCOPE(op << " with seed " << seed);
    Args args{.seed = 7, .attributes = attributes};
    if (seed >= 0) args.attributes["seed"] = seed;
    const Moments found(default_registry().at(op).run(inputs, args).at(0));
    BOOST_TEST(std::abs(found.mean - mean) < 5 * std::sqrt(variance / count));
    BOOST_TEST(std::abs((found.variance / variance) - 1) < 0.04);
    BOOST_TEST(std::abs(found.correlation) < 0.025);
  }
}

Tensor full(float value) { return Tensor::scalar(value).broadcast({count}); }

}  // namespace

BOOST_AUTO_TEST_SUITE(draws)

BOOST_AUTO_TEST_CASE(follow_their_distributions) {
  check_draws("onnx.RandomNormal", {}, {{"shape", count}, {"mean", 3.0}, {"scale", 2.0}}, 3, 4);
  check_draws("onnx.RandomNormalLike", {full(9)}, {}, 0, 1);
  check_draws("onnx.RandomUniform", {}, {{"shape", count}, {"low", -1.0}, {"high", 5.0}}, 2, 3);
  check_draws("onnx.RandomUniformLike", {full(9)}, {}, 0.5, 1.0 / 12);
  check_draws("onnx.Bernoulli", {full(0.25)}, {}, 0.25, 0.1875);
  check_draws("onnx.Multinomial", {Tensor::of<float>({100, 100, 100 + std::log(2.0F)}, {1, 3})},
              {{"sample_size", count}}, 1.25, 0.6875);
  check_draws("onnx.Dropout", {full(3), Tensor::scalar(0.25F), Tensor::scalar(true)}, {}, 3, 3);
}

BOOST_AUTO_TEST_CASE(repeat_only_with_a_seed) {
  const auto draw = [](const Attributes& attributes) {
    return default_registry().at("onnx.RandomUniformLike")(full(0), {.attributes = attributes});
  };
  BOOST_TEST(!identical(draw({}), draw({})));
  BOOST_TEST(identical(draw({{"seed", 1.0}}), draw({{"seed", 1.0}})));
  BOOST_TEST(!identical(draw({{"seed", 1.0}}), draw({{"seed", 2.0}})));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace opdock::test
