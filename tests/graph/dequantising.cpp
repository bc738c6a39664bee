// A product of dequantised factors is made of their integers, if their scales allow.
#include "sketch.hpp"

namespace opdock::test {
namespace {

/// One op between two DequantizeLinear nodes, the second of which has parameters along an axis.
struct Layer {
  Graph load(DType x_type, DType w_type) const {
    Sketch sketch;
    const auto dequantised = [&](const std::string& steps, DType type, const Shape& each,
                                 int64_t along) {
      const auto scale = sketch.constant(random_tensor(DType::float32, each, 3, 0.001, 0.01));
      const auto zero = sketch.constant(random_tensor(type, each, 4, 0, 100));
      return sketch.add(
          {"onnx.DequantizeLinear", {steps, scale, zero}, {.attributes = {{"axis", along}}}},
          "of_" + steps);
    };
    const auto x = dequantised(sketch.input("x", x_type), x_type, {}, 0);
    const auto w =
        dequantised(sketch.constant(octets(w_type, w_shape)), w_type, {w_shape[axis]}, axis);
    sketch.add({"onnx.Relu", {sketch.add({op, {x, w}, {.attributes = attributes}})}}, "y");
    return sketch.load();
  }

  static Tensor octets(DType type, const Shape& shape) {
    return random_tensor(DType::int32, shape, shape[0], 0, 256).astype(type);
  }

  /// Whether x was never dequantised. The result is checked against that of the float ops.
  bool runs_on_integers() const {
    bool always = true;
    for (const DType x_type : {DType::uint8, DType::int8})
      for (const DType w_type : {DType::uint8, DType::int8})
        for_each_isa([&] {
          for (const std::string& step :
               fused_steps(load(x_type, w_type), {{"x", octets(x_type, x_shape)}}, 2e-5))
            always = always && !contains(step, "of_x");
        });
    return always;
  }

  std::string op;
  Shape x_shape, w_shape;
  int64_t axis;
  Attributes attributes{};
};

}  // namespace

BOOST_AUTO_TEST_SUITE(dequantising)

BOOST_AUTO_TEST_CASE(products_and_convolutions_see_through_it) {
  BOOST_TEST((Layer{"onnx.MatMul", {2, 7, 45}, {45, 70}, 1}.runs_on_integers()));
  BOOST_TEST((
      Layer{"onnx.Gemm", {45, 7}, {19, 45}, 0, {{"transA", 1}, {"transB", 1}}}.runs_on_integers()));
  BOOST_TEST((Layer{"onnx.Conv", {2, 5, 6, 7}, {21, 5, 3, 2}, 0, {{"pads", Shape{1, 0, 2, 1}}}}
                  .runs_on_integers()));
  BOOST_TEST(
      (Layer{"onnx.Conv", {1, 3, 9}, {2, 3, 3}, 0, {{"strides", Shape{2}}}}.runs_on_integers()));
}

BOOST_AUTO_TEST_CASE(scales_that_vary_along_the_sum_keep_it_in_floats) {
  BOOST_TEST(!(Layer{"onnx.MatMul", {7, 20}, {20, 20}, 0}.runs_on_integers()));
  BOOST_TEST(!(Layer{"onnx.Conv", {1, 5, 6, 7}, {5, 5, 3, 2}, 1}.runs_on_integers()));
}

BOOST_AUTO_TEST_CASE(a_requantised_sum_does_not_wrap) {
  const Tensor one = Tensor::scalar(1.0F);
  const Tensor zero = Tensor::scalar(uint8_t{0});
  const auto requantised = [&](const char* op, const Tensor& a, const Tensor& b,
                               const std::vector<Tensor>& more) {
    std::vector inputs{a, one, zero, b, one, zero, Tensor::scalar(2e7F), zero};
    inputs.insert(inputs.end(), more.begin(), more.end());
    return default_registry().at(op).run(inputs)[0].to_vector<int64_t>();
  };
  const Tensor most = Tensor::scalar(uint8_t{255});
  BOOST_TEST(requantised("onnx.QLinearMatMul", most.broadcast({1, 40000}),
                         most.broadcast({40000, 1}), {}) == Shape{130});
  const Tensor pixel = most.reshape({1, 1, 1});
  BOOST_TEST(requantised("onnx.QLinearConv", pixel, pixel, {Tensor::of<int32_t>({INT32_MAX})}) ==
             Shape{107});
}

BOOST_AUTO_TEST_CASE(views_in_between_are_followed) {
  const Tensor x = Layer::octets(DType::uint8, {4, 6, 8});
  // Offsets and strides that split, merge and skip parts of the axes, the last of which has scales.
  for (const Shape& shape : {Shape{24, 8}, Shape{12, 16}, Shape{48, 4}, Shape{8, 24}})
    for (const Shape& part : {Shape{0, 0, 4, 4}, Shape{3, 1, 4, 3}, Shape{1, 0, 4, shape[1]}}) {
      Sketch sketch;
      const auto scales = sketch.constant(random_tensor(DType::float32, {8}, 1));
      auto w = sketch.add({"onnx.DequantizeLinear",
                           {sketch.input("w", DType::uint8), scales},
                           {.attributes = {{"axis", 2}}}});
      w = sketch.add(
          {"slice", {sketch.add({"reshape", {w, sketch.constant(ints(shape))}})}, {.iargs = part}});
      const auto a =
          sketch.add({"onnx.DequantizeLinear",
                      {sketch.input("a", DType::uint8), sketch.constant(Tensor::scalar(0.01F))}});
      sketch.add({"matmul", {a, w}});
      BOOST_TEST(
          !fused_steps(sketch.load(), {{"w", x}, {"a", Layer::octets(DType::uint8, {3, 4})}}, 1e-4)
               .empty());
    }
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace opdock::test
