// opdock inside a program: standard ops, an op of the program's own, and a model.
// Usage: embed examples/digits
#include <fmt/format.h>

#include <opdock/opdock.hpp>

int main(int argc, char** argv) try {
  using opdock::Tensor;
  const std::filesystem::path folder = argc > 1 ? argv[1] : ".";
  opdock::Registry& registry = opdock::default_registry();

  // Ops by number and by name, on memory that the program owns.
  float values[] = {-1, 0, 1, 2, 3, 4};
  const Tensor x = Tensor::borrow(values, {2, 3});
  const opdock::OpClass tanh = registry.at(opdock::Category::transform_strict, 29);
  const Tensor sums = registry.at("reduce_same/sum")(tanh(x), {.axes = {1}});
  fmt::print("sum of tanh over the second row: {:.4f}\n", sums.data<float>()[1]);

  // A lambda is an op like any other. Once prepared, it runs without allocating.
  registry.add("app", [](opdock::Ops& ops) {
    ops.map<opdock::Floats>("app.smooth_step", [](auto t) { return t * t * (3 - 2 * t); });
  });
  const opdock::PreparedOp smooth_step = registry.at("app.smooth_step").prepare(x);
  smooth_step.run(x, x);
  fmt::print("smooth_step(2): {:.1f}\n", values[3]);

  // A SameDiff model, with no JVM.
  const auto graph = opdock::Graph::load(folder / "graph.fb", registry);
  const Tensor image = opdock::load_array(folder / "images.npy").slice(0, 0, 1);
  const auto outputs = graph.run({{"images", image}}, {.outputs = {"probabilities"}});
  const Tensor digit = opdock::LegacyOpMapper::index_reduce_class(0)(outputs.at("probabilities"));
  fmt::print("the first image shows a {}\n", *digit.data<int64_t>());
} catch (const std::exception& error) {
  std::fprintf(stderr, "embed: %s\n", error.what());
  return 1;
}
