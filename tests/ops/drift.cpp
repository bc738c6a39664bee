// Sums outside the reductions keep their precision, however many terms they have.
#include <opdock/opdock.hpp>

#include "support/support.hpp"

namespace opdock::test {
namespace {

constexpr int64_t terms = 1 << 22;

Tensor filled(float value, const Shape& shape) {
  return Tensor::scalar(value).broadcast(shape).clone();
}

Tensor tenths(const Shape& shape) { return filled(0.1F, shape); }

/// True if the op's results are all `count` tenths. A plain float32 loop is off by 4%.
Verdict gives(int64_t count, const char* op, const std::vector<Tensor>& inputs,
              const Args& args = {}, double tolerance = 2e-6) {
  const Tensor got = default_registry().at(op).run(inputs, args)[0];
  return close(got, filled(0.1F * float(count), got.shape()), tolerance);
}

}  // namespace

BOOST_AUTO_TEST_SUITE(drift)

BOOST_AUTO_TEST_CASE(windows_as_large_as_the_image) {
  const Tensor image = tenths({1, 2048, 2048, 1});
  const Args whole{.iargs = {2048, 2048, 1, 1, 0, 0, 1, 1, 0, 0, 1}};
  for_each_isa([&] {
    BOOST_TEST(gives(1, "avgpool2d", {image}, whole));
    BOOST_TEST(gives(1, "avgpool3dnew", {image.reshape({1, 128, 128, 128, 2})},
                     {.iargs = {128, 128, 128, 1, 1, 1, 0, 0, 0, 1, 1, 1, 0, 0, 1}}));
    BOOST_TEST(gives(terms, "depthwise_conv2d", {image, filled(1, {2048, 2048, 1, 1})},
                     {.iargs = {2048, 2048, 1, 1, 0, 0, 1, 1, 0, 1}}));
  });
  BOOST_TEST(gives(1, "resize_area", {image}, {.iargs = {1, 1}}));
}

BOOST_AUTO_TEST_CASE(many_windows_over_one_pixel) {
  constexpr int64_t width = 2048;
  const Tensor y =
      default_registry().at("deconv2d")(tenths({1, 1, width, 1}), filled(1, {1, width, 1, 1}),
                                        {.iargs = {1, width, 1, 1, 0, 0, 1, 1, 0, 1}});
  BOOST_TEST(close(y.slice(2, width - 1, 1), filled(0.1F * width, {1, 1, 1, 1}), 2e-6));
}

BOOST_AUTO_TEST_CASE(long_products) {
  for (const Shape& sizes : {Shape{1, 1}, Shape{2, 3}})
    BOOST_TEST(gives(terms, "matmul", {tenths({sizes[0], terms}), filled(1, {terms, sizes[1]})}, {},
                     1e-5));
}

BOOST_AUTO_TEST_CASE(many_updates_of_one_element) {
  const Tensor first = Tensor::zeros(DType::int32, {terms});
  const Tensor updates = tenths({terms});
  BOOST_TEST(gives(terms, "scatter_add", {filled(0, {1}), first, updates}));
  BOOST_TEST(gives(terms, "segment_sum", {updates, first}));
  BOOST_TEST(gives(1, "unsorted_segment_mean", {updates, first}, {.iargs = {1}}));
  BOOST_TEST(gives(terms, "bincount", {first, Tensor::scalar(1), updates}));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace opdock::test
