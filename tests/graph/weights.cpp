// Packed weights take the place of the saved ones, which can still be had.
#include "sketch.hpp"

namespace opdock::test {
namespace {

/// A graph of one op, whose weights tell when nothing holds them as they were saved.
struct Watched {
  Watched(const std::string& op, Tensor weights, const Args& args = {}, const Steps& more = {})
      : saved(std::move(weights)), graph(load(op, args, more)) {}

  Graph load(const std::string& op, const Args& args, const Steps& more) {
    const auto copy = std::make_shared<Tensor>(saved.clone());
    watch = copy;
    Sketch sketch;
    name = sketch.constant(Tensor::borrow(copy->data(), copy->dtype(), copy->shape(), {}, copy));
    const std::string x = sketch.input("x", saved.dtype());
    sketch.add({op, {x, name}, args}, "y");
    for (const std::string& other : more) sketch.add({other, {x, name}}, other);
    return sketch.load();
  }

  Tensor saved;
  std::weak_ptr<Tensor> watch;
  std::string name;
  Graph graph;
};

void check_released(const std::string& op, const Shape& x_shape, const Shape& shape,
                    const Args& args = {}, DType dtype = DType::float32) {
  BOOST_TEST_INFO_SCOPE(op << " of " << shape[0]);
  const double most = is_float(dtype) ? 1 : 100;
  const Watched layer(op, random_tensor(dtype, shape, 1, -most, most), args);
  const Tensor x = random_tensor(dtype, x_shape, 2, -most, most);
  const Tensor want = default_registry().at(op).run(std::vector{x, layer.saved}, args)[0];
  BOOST_TEST(!layer.watch.expired());
  // Each instruction set packs in its own way, and so must unpack what the one before left.
  for_each_isa([&] {
    BOOST_TEST(close(layer.graph.run({{"x", x}}).at("y"), want, 1e-4, 1e-4));
    BOOST_TEST(layer.watch.expired());
  });
  BOOST_TEST(close(layer.graph.run({{"x", x}}, {.fuse = false}).at("y"), want, 1e-4, 1e-4));
  BOOST_TEST(identical(layer.graph.run({}, {.outputs = {layer.name}}).at(layer.name), layer.saved));
}

}  // namespace

BOOST_AUTO_TEST_SUITE(weights_held_once)

BOOST_AUTO_TEST_CASE(packing_releases_them_and_unpacking_gives_them_back) {
  check_released("matmul", {3, 70}, {70, 131});
  check_released("matmul", {1, 70}, {131, 70}, {.iargs = {0, 1}});
  check_released("matmul", {3, 140}, {140, 131}, {}, DType::int8);
  check_released("convolution", {1, 20, 5, 5}, {75, 20, 2, 2});
}

BOOST_AUTO_TEST_CASE(an_op_that_reads_them_as_saved_still_can) {
  const Watched layer("matmul", random_tensor(DType::float32, {80, 80}, 1), {}, {"add"});
  const Tensor x = random_tensor(DType::float32, {80, 80}, 2);
  for (const Steps& outputs : {Steps{"y", "add"}, Steps{"y"}, Steps{"add"}}) {
    const NamedTensors got = layer.graph.run({{"x", x}}, {.outputs = outputs});
    if (got.contains("y"))
      BOOST_TEST(close(got.at("y"), default_registry().at("matmul")(x, layer.saved), 1e-5, 1e-5));
    if (got.contains("add"))
      BOOST_TEST(identical(got.at("add"), default_registry().at("add")(x, layer.saved)));
  }
}

BOOST_AUTO_TEST_CASE(packing_a_part_of_them_loses_nothing) {
  const Tensor saved = random_tensor(DType::float32, {90, 90}, 1);
  for (const Shape& part : {Shape{0, 0, 89, 90}, Shape{0, 1, 90, 89}, Shape{0, 0, 90, 64}}) {
    Sketch sketch;
    const std::string weights = sketch.constant(saved);
    sketch.add({"matmul", {sketch.input("x"), sketch.add({"slice", {weights}, {.iargs = part}})}});
    const Graph graph = sketch.load();
    graph.run({{"x", random_tensor(DType::float32, {2, part[2]}, 2)}});
    BOOST_TEST(identical(graph.run({}, {.outputs = {weights}}).at(weights), saved));
  }
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace opdock::test
