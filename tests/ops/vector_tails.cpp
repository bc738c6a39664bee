// What differs between instruction sets in hand-written vector kernels: the last, partial vector of
// a row, and what a clamp makes of NaN.
#include <cmath>
#include <opdock/opdock.hpp>
#include <opdock/plugin.hpp>

#include "cli/check/memory.hpp"
#include "support/support.hpp"

namespace opdock::test {
namespace {

/// A row-major copy that ends where memory does, so that touching more would crash.
Tensor at_the_edge(const Tensor& x) { return cli::laid_out(x, cli::Layout::at_page_end); }

void check_at_the_edge(const std::string& name, DType type, const std::vector<Shape>& shapes,
                       const Args& args = {}) {
  const OpClass op = default_registry().at(name);
  std::vector<Tensor> inputs;
  std::vector<Tensor> placed;
  for (const Shape& shape : shapes) {
    inputs.push_back(random_tensor(type, shape, inputs.size(), -9, 9));
    placed.push_back(at_the_edge(inputs.back()));
  }
  BOOST_TEST_CONTEXT(name << " of " << opdock::name(type) << ", " << shapes.back().back()
                          << " wide")
  for_each_isa([&] {
    const Tensor want = op.run(inputs, args)[0];
    const Tensor got = at_the_edge(Tensor::zeros(want.dtype(), want.shape()));
    op.run_into(placed, got, args);
    BOOST_TEST(identical(got, want));
  });
}

struct Relu6 {
  static constexpr Algebra algebra = Algebra::clamp;
  float operator()(float x) const { return x < 0 ? 0 : x > 6 ? 6 : x; }
};

}  // namespace

BOOST_AUTO_TEST_SUITE(vector_tails)

BOOST_AUTO_TEST_CASE(products_touch_nothing_past_their_operands) {
  for (const DType type : {DType::float32, DType::float64, DType::int64, DType::int8})
    for (const int64_t n : {1, 2, 3, 5, 19})
      for (const int64_t m : {1, 3, 13}) check_at_the_edge("matmul", type, {{m, 7}, {7, n}});
}

BOOST_AUTO_TEST_CASE(windows_touch_nothing_past_their_operands) {
  const Args filter{.iargs = {3, 3, 1, 1, 0, 0, 1, 1, 1, 1}};
  const Args pool{.iargs = {3, 3, 1, 1, 0, 0, 1, 1, 1, 0, 1}};
  for (const DType type : {DType::float32, DType::float64})
    for (const int64_t n : {1, 2, 3, 37}) {
      const Shape images{1, 12, 12, n};
      check_at_the_edge("conv2d", type, {images, {3, 3, n, n}}, filter);
      check_at_the_edge("depthwise_conv2d", type, {images, {3, 3, n, 1}}, filter);
      check_at_the_edge("maxpool2d", type, {images}, pool);
      check_at_the_edge("avgpool2d", type, {images}, pool);
    }
}

BOOST_AUTO_TEST_CASE(a_clamp_after_a_product_keeps_nan) {
  const OpClass layer = compose([](const Call& call) {
    return map<Types<float>>(Relu6{}, call.invoke("matmul", {call.input(0), call.input(1)}));
  });
  const Tensor a = Tensor::of<float>({NAN, -1, 2, 9}, {4, 1});
  const Tensor b = Tensor::scalar(1.0F).broadcast({1, 21}).contiguous();
  const Tensor want = Tensor::of<float>({NAN, 0, 2, 6}, {4, 1}).broadcast({4, 21});
  for_each_isa([&] { BOOST_TEST(identical(layer(a, b), want)); });
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace opdock::test
