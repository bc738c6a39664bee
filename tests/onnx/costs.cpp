// Ops on sizes at which a careless method would take far too long, or too much memory.
#include <complex>
#include <numbers>

#include "sketch.hpp"

namespace opdock::test {

BOOST_AUTO_TEST_SUITE(costs)

BOOST_AUTO_TEST_CASE(a_long_transform_of_prime_length_finds_its_tone) {
  constexpr int64_t n = 100003;
  constexpr int64_t tone = 777;
  std::vector<double> parts;
  for (int64_t k = 0; k < n; ++k) {
    const auto point = std::polar(1.0, 2 * std::numbers::pi * double(k * tone % n) / n);
    parts.insert(parts.end(), {point.real(), point.imag()});
  }
  const Tensor want = Tensor::zeros(DType::float64, {1, n, 2});
  want.data<double>()[2 * tone] = n;
  BOOST_TEST(close(default_registry().at("onnx.DFT")(Tensor::of(parts, {1, n, 2})), want, 0, 1e-7));
}

BOOST_AUTO_TEST_CASE(einsum_contracts_in_a_frugal_order) {
  const Proto equation = field(5, field(1, "equation") + field(4, "i,j,ik,jk->") + field(20, 3));
  const Tensor ones = Tensor::scalar(1.0F).broadcast({4096, 2});
  const Tensor y =
      result_of(input("v") + input("m") + node("Einsum", {"v", "v", "m", "m"}, {"y"}, equation),
                {{"v", ones.slice(1, 0, 1).reshape({4096})}, {"m", ones}}, {.max_bytes = 4 << 20});
  BOOST_TEST(identical(y, Tensor::scalar(2.0F * 4096 * 4096)));
}

BOOST_AUTO_TEST_CASE(long_causal_attention_holds_neither_its_scores_nor_its_mask) {
  constexpr int64_t steps = 2048;
  // With equal scores, each query takes the mean of the values so far.
  std::vector<float> values(steps);
  std::vector<float> means(steps);
  for (int64_t i = 0; i < steps; ++i) means[i] = (values[i] = static_cast<float>(i)) / 2;
  const Graph graph = load(model(
      input("q") + input("v") +
          node("Attention", {"q", "q", "v"}, {"y"}, attribute("is_causal", 1)) + outputs({"y"}),
      23));
  const NamedTensors inputs{{"q", Tensor::zeros(DType::float32, {1, 1, steps, 2})},
                            {"v", Tensor::of(values, {1, 1, steps, 1})}};
  BOOST_TEST(close(graph.run(inputs, {.max_bytes = 2 << 20, .threads = 2}).at("y"),
                   Tensor::of(means, {1, 1, steps, 1}), 1e-5));
}

BOOST_AUTO_TEST_CASE(large_initialisers_may_be_fed_in_some_runs_only) {
  // So many that some share a lock with the graph's plans.
  constexpr int layers = 120;
  constexpr int64_t n = 64;
  const Tensor identity = Tensor::zeros(DType::float32, {n, n});
  identity.reshape({n * n}).slice(0, 0, n, n + 1).copy_from(Tensor::scalar(1.0F));
  const Tensor x = random_tensor(DType::float32, {1, n}, 1);

  Proto graph = input("x0");
  for (int k = 0; k < layers; ++k) {
    const std::string w = "w" + std::to_string(k);
    graph += input(w) + initialiser(raw_tensor(w, identity)) +
             node("MatMul", {"x" + std::to_string(k), w},
                  {k + 1 < layers ? "x" + std::to_string(k + 1) : "y"});
  }
  const Graph loaded = load(model(graph + outputs({"y"})));
  const Tensor zeros = Tensor::zeros(DType::float32, {n, n});
  for (const bool fuse : {true, false})
    for (int k = 0; k < layers; k += 3) {
      const NamedTensors inputs{{"x0", x}, {"w" + std::to_string(k), zeros}};
      BOOST_TEST(close(loaded.run(inputs, {.fuse = fuse}).at("y"), zeros.slice(0, 0, 1)));
      BOOST_TEST(identical(loaded.run({{"x0", x}}, {.fuse = fuse}).at("y"), x));
    }
}

BOOST_AUTO_TEST_CASE(ops_that_move_shapes_copy_nothing) {
  const auto list = [](const char* name, const Shape& values) {
    return initialiser(raw_tensor(name, Tensor::of(values)));
  };
  const Proto graph = input("x") + list("zero", {0}) + list("one", {1}) + list("two", {2}) +
                      list("shape", {1024, -1}) + node("Reshape", {"x", "shape"}, {"a"}) +
                      node("Flatten", {"a"}, {"b"}) + node("Unsqueeze", {"b", "zero"}, {"c"}) +
                      node("Squeeze", {"c"}, {"d"}) + node("Transpose", {"d"}, {"e"}) +
                      node("Split", {"e"}, {"f", "g"}) + node("Expand", {"g", "one"}, {"h"}) +
                      node("Slice", {"h", "one", "two"}, {"y"});
  const Tensor x = random_tensor(DType::float32, {1 << 20}, 1);
  BOOST_TEST(identical(result_of(graph, {{"x", x}}, {.max_bytes = 1 << 16}),
                       x.slice(0, 513, 1024, 1024).reshape({1, 1024})));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace opdock::test
