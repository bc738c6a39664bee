// A value that is far out, or not finite, changes only the outputs that read it.
#include <cmath>
#include <opdock/opdock.hpp>
#include <random>

#include "support/support.hpp"

namespace opdock::test {
namespace {

constexpr int64_t height = 21, width = 26, channels = 32;

/// Wide enough for Winograd's method, which mixes the pixels of a tile. A line's taps are dilated.
Tensor convolve(const Tensor& x, const Tensor& weights) {
  const int64_t dilation = weights.dim(0) == weights.dim(1) ? 1 : 2;
  const std::vector<Tensor> inputs{x, weights};
  const PreparedOp prepared = default_registry().at("conv2d").prepare(
      inputs, {.iargs = {weights.dim(0), weights.dim(1), 1, 1, 0, 0, dilation, dilation, 1, 1},
               .fixed_weights = true});
  const std::vector<Tensor> outputs = prepared.allocate_outputs();
  prepared.run(inputs, outputs);
  return outputs[0];
}

Tensor magnitudes(const Tensor& x) {
  return default_registry().at("transform_same/abs")(x.astype(DType::float64));
}

Verdict is_within(const Tensor& result, const std::vector<double>& want,
                  const std::vector<double>& sizes) {
  const auto got = result.to_vector<double>();
  for (size_t k = 0; k < got.size(); ++k) {
    const bool is_right = std::isfinite(want[k]) ? std::abs(got[k] - want[k]) <= 4e-6 * sizes[k]
                          : std::isnan(want[k])  ? std::isnan(got[k])
                                                 : got[k] == want[k];
    if (!is_right) return failed(fmt::format("element {} is {}, not {}", k, got[k], want[k]));
  }
  return passed();
}

/// Each error is a few roundings of its own terms, which `term_sizes` bounds. Float64 is always
/// convolved directly.
void check_against_float64(const Tensor& x, const Tensor& weights, const Tensor& term_sizes) {
  const Tensor wide = x.astype(DType::float64);
  const auto want = convolve(wide, weights.astype(DType::float64)).to_vector<double>();
  const auto sizes = convolve(magnitudes(wide), term_sizes).to_vector<double>();
  const auto check = [&] { BOOST_TEST(is_within(convolve(x, weights), want, sizes)); };
  for_each_isa(check);
  for_each_thread_count(check);
}

Tensor images() { return random_tensor(DType::float32, {2, height, width, channels}, 1); }
Tensor filters(int64_t down = 3, int64_t across = 3) {
  return random_tensor(DType::float32, {down, across, channels, channels}, 2);
}

}  // namespace

BOOST_AUTO_TEST_SUITE(outliers)

BOOST_AUTO_TEST_CASE(a_pixel_stays_within_its_window) {
  std::mt19937 random(3);
  const Tensor ones = Tensor::scalar(1.0).broadcast(filters().shape());
  for (const float value : {INFINITY, -INFINITY, NAN, 1e6F, -3e4F, 1e37F}) {
    const Tensor x = images();
    for (const int64_t at : {int64_t{0}, int64_t(random() % x.size()), x.size() - 1})
      x.data<float>()[at] = value;
    BOOST_TEST_CONTEXT(value)
    check_against_float64(x, filters(), ones);
  }
}

BOOST_AUTO_TEST_CASE(a_pixel_stays_within_the_reach_of_a_line) {
  const Tensor x = images().slice(0, 0, 1).reshape({1, 3, height * width / 3, channels});
  int64_t at = 0;
  for (const float value : {INFINITY, NAN, 1e6F, -3e4F, 1e37F, -INFINITY}) {
    x.data<float>()[at] = value;
    at += x.size() / 5 - 1;
  }
  for (const int64_t taps : {4, 5, 7}) {
    const Tensor line = filters(1, taps);
    const Tensor ones = Tensor::scalar(1.0).broadcast(line.shape());
    BOOST_TEST_INFO_SCOPE(taps << " taps");
    check_against_float64(x, line, ones);
  }
  const Tensor upright = filters(5, 1);
  check_against_float64(x.reshape({1, x.dim(2), 3, channels}), upright,
                        Tensor::scalar(1.0).broadcast(upright.shape()));
}

BOOST_AUTO_TEST_CASE(a_weight_spares_the_outputs_for_which_it_meets_zeros) {
  const Tensor x = images();
  x.slice(2, 0, width / 2, 2).copy_from(Tensor::scalar(0.0F));
  const Tensor weights = filters();
  weights.data<float>()[5] = 1e7F;
  check_against_float64(x, weights, magnitudes(weights));
}

BOOST_AUTO_TEST_CASE(a_dark_region_stays_dark_beside_a_bright_one) {
  const Tensor x = images();
  x.slice(2, 0, 10).copy_from(Tensor::scalar(0.0F));
  const Tensor dark = convolve(x, filters()).slice(2, 0, 9);
  BOOST_TEST(close(dark, Tensor::zeros(DType::float32, dark.shape()), 0, 1e-4));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace opdock::test
