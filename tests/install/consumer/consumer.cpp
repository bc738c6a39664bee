// Runs an op of a standard plugin, and one of the plugin that its argument names.
#include <cstdio>
#include <opdock/registry.hpp>

int main(int /*argc*/, char** argv) try {
  opdock::Registry& registry = opdock::default_registry();
  registry.load(argv[1]);
  const auto variance = registry.at("summary_stats/variance")(opdock::Tensor::of<float>({1, 3, 5}));
  const auto clipped = registry.at("acme.soft_clip")(variance);
  std::printf("variance %g, clipped %g\n", *variance.data<float>(), *clipped.data<float>());
} catch (const std::exception& error) {
  std::fprintf(stderr, "consumer: %s\n", error.what());
  return 1;
}
