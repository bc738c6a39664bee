// What a call costs beyond its arithmetic, and how a downstream op compares with a standard one.
//
//   bench_overhead CHAIN8_GRAPH
#include <fmt/format.h>

#include <opdock/opdock.hpp>
#include <opdock/plugin.hpp>

#include "timing.hpp"

namespace {

using namespace opdock;

/// The best time of one call, in nanoseconds, over batches of `batch` calls for half a second.
double nanoseconds(int batch, const auto& work) {
  double best = HUGE_VAL;
  for (double spent = 0; spent < 5e8;) {
    const double time = batch_nanoseconds(batch, work);
    best = std::min(best, time);
    spent += time * batch;
  }
  return best;
}

Tensor ramp(int64_t size) {
  std::vector<float> values(size);
  for (int64_t i = 0; i < size; ++i) values[i] = static_cast<float>(i % 1000) / 500 - 1;
  return Tensor::of(values);
}

[[gnu::noinline]] void add_directly(const float* x, const float* y, float* sum, int64_t n) {
  for (int64_t i = 0; i < n; ++i) sum[i] = x[i] + y[i];
}

void time_small_calls(const Registry& registry) {
  const Tensor x = ramp(16), y = ramp(16), sum = ramp(16);
  const PreparedOp add = registry.at("pairwise/add").prepare({x, y});
  const float* first = x.data<float>();
  const float* second = y.data<float>();
  auto* target = sum.data<float>();
  const double direct = nanoseconds(1000, [&] { add_directly(first, second, target, x.size()); });
  fmt::print("16 elements, a direct loop: {:.1f} ns\n", direct);
  fmt::print("  prepared: {:+.1f} ns\n", nanoseconds(1000, [&] { add.run({x, y}, sum); }) - direct);
  fmt::print(
      "  found by name and run: {:+.1f} ns\n",
      nanoseconds(1000, [&] { registry.at("pairwise/add").run_into({x, y}, sum); }) - direct);
}

void compare_ops(const OpClass& downstream, const OpClass& standard, int64_t size) {
  const Tensor x = ramp(size), y = ramp(size);
  const auto time = [&](const OpClass& op) {
    const PreparedOp prepared = op.prepare(x);
    return nanoseconds(10, [&] { prepared.run(x, y); });
  };
  fmt::print("{} on {} elements: {:.2f} times as long as the standard op\n", downstream.name(),
             size, time(downstream) / time(standard));
}

double time_chain(const char* path, const Registry& registry, bool fuse) {
  const Graph graph = Graph::load(path, registry);
  const NamedTensors inputs{{"a", ramp(1 << 18)}, {"b", ramp(1 << 18)}};
  const NamedTensors outputs = graph.run(inputs);
  const RunOptions options{.fuse = fuse};
  return nanoseconds(10, [&] { graph.run_into(inputs, outputs, options); }) / 1000;
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 2) throw Error("usage: bench_overhead CHAIN8_GRAPH");
  set_threads(1);
  const Registry& standard = default_registry();
  time_small_calls(standard);

  Registry extended;
  extended.load_standard_plugins();
  extended.add("acme", [](Ops& ops) {
    ops.map<Floats>("acme.soft_sign", [](auto x) { return x / (1 + std::abs(x)); });
    ops.map<Floats>("acme.tanh", [](auto x) { return math::tanh(x); },
                    {Category::transform_strict, 29})
        .overrides();
  });
  for (const int64_t size : {1 << 12, 1 << 18}) {
    compare_ops(extended.at("acme.soft_sign"), standard.at("transform_strict/softsign"), size);
    compare_ops(extended.at("acme.tanh"), standard.at("transform_strict/tanh"), size);
  }
  fmt::print("8 ops on 256 Ki elements: {:.0f} us unfused, {:.0f} fused, {:.0f} with acme.tanh\n",
             time_chain(argv[1], standard, false), time_chain(argv[1], standard, true),
             time_chain(argv[1], extended, true));
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
