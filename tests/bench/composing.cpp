// What an op made of ops costs, and what a new shape does. Each figure is a ratio within this run.
//
//   bench_composing MULTIPLY_ADD_TANH_GRAPH [MINILM_GRAPH]
#include <fmt/format.h>

#include <opdock/opdock.hpp>

#include "timing.hpp"

namespace {

using namespace opdock;

Tensor noise(const Shape& shape) {
  return default_registry().at("random/uniform")({.params = {-1, 1}, .shape = shape, .seed = 1});
}

void print(std::string_view work, double target, std::array<double, 2> times) {
  fmt::print("{}: {:.1f} us over {:.1f} us = {:.3f}; the target is {}\n", work, times[0] / 1000,
             times[1] / 1000, times[0] / times[1], target);
}

/// The two take turns, so that a slow spell of the machine falls on both.
void report(std::string_view work, double target, int batch, const auto& ours,
            const auto& baseline) {
  std::array best{HUGE_VAL, HUGE_VAL};
  for (int turn = 0; turn < 200; ++turn)
    best = {std::min(best[0], batch_nanoseconds(batch, ours)),
            std::min(best[1], batch_nanoseconds(batch, baseline))};
  print(work, target, best);
}

Value lora(const Call& call) {
  const Value x = call.input(0);
  const Value update =
      call.invoke("matmul", {call.invoke("matmul", {x, call.input(2)}), call.input(3)});
  return call.invoke("matmul", {x, call.input(1)}) + update * call.attribute<double>("scale");
}

void time_lora() {
  Registry registry;
  registry.load_standard_plugins();
  registry.add("acme",
               [](Ops& ops) { ops.op("acme.lora", lora).attribute("scale", 1.0).uses("matmul"); });
  const Tensor x = noise({128, 1024}), w = noise({1024, 1024}), a = noise({1024, 16}),
               b = noise({16, 1024});
  const Tensor down = noise({128, 16}), update = noise({128, 1024}), y = noise({128, 1024});
  const PreparedOp layer =
      registry.at("acme.lora").prepare({x, w, a, b}, {.attributes = {{"scale", 0.5}}});
  const OpClass matmul = registry.at("matmul");
  const PreparedOp products[] = {matmul.prepare({x, a}), matmul.prepare({down, b}),
                                 matmul.prepare({x, w})};
  report(
      "LoRA, over its three products", 1.15, 5, [&] { layer.run({x, w, a, b}, y); },
      [&] {
        products[0].run({x, a}, down);
        products[1].run({down, b}, update);
        products[2].run({x, w}, y);
      });
}

void time_chain(const char* path) {
  const Graph graph = Graph::load(path);
  const Tensor a = noise({1 << 18}), b = noise({1 << 18});
  const NamedTensors inputs{{"a", a}, {"b", b}};
  const NamedTensors outputs = graph.run(inputs);
  const Tensor& y = outputs.begin()->second;
  const auto compare = [&](std::string_view how, const OpClass& chain) {
    if (chain(a, b).to_vector<float>() != y.to_vector<float>())
      throw Error("the graph is not tanh(a * b + a)");
    report(
        fmt::format("A chain composed of {}, over its graph", how), 1.1, 20,
        [&] { chain.run_into({a, b}, y); }, [&] { graph.run_into(inputs, outputs); });
  };
  compare("invoked ops", compose([](const Call& call) {
            const Value product = call.invoke("multiply", call.inputs());
            return call.invoke("tanh", {call.invoke("add", {product, call.input(0)})});
          }));
  compare("operators", compose([](const Call& call) {
            return call.invoke("tanh", {call.input(0) * call.input(1) + call.input(0)});
          }));
}

struct MeanSquare {
  template <class T>
  T identity() const {
    return 0;
  }
  float step(float sum, float x) const { return sum + (x * x); }
  float merge(float a, float b) const { return a + b; }
  float finish(float sum, int64_t count) const { return sum / static_cast<float>(count); }
};

void time_norm() {
  const OpClass rms_norm = compose([](const Call& call) {
    const Value squares = fold<Types<float>>(MeanSquare{}, call.input(0), {-1}, true);
    const auto inverse_root = [](float v) { return 1 / std::sqrt(v + 1e-5F); };
    return call.input(0) * map<float(float)>(inverse_root, squares) * call.input(1);
  });
  const OpClass layer_norm = default_registry().at("layer_norm");
  const Tensor x = noise({4096, 4096}), gain = noise({4096}), y = noise(x.shape());
  report(
      "RMSNorm as a fold and maps, over layer_norm", 1.1, 1,
      [&] { rms_norm.run_into({x, gain}, y); },
      [&] { layer_norm.run_into({x, gain}, y, {.iargs = {1}}); });
}

/// Each length comes back only after all the others, when a graph with few plans has lost its own.
void time_lengths(const char* path) {
  std::vector<NamedTensors> calls;
  for (int64_t turn = 0; turn < 113; ++turn) {
    const Shape shape{1, 16 + (turn * 47 % 113)};
    const Tensor ones = Tensor::scalar(int64_t{1}).broadcast(shape).clone();
    calls.push_back({{"input_ids", ones}, {"attention_mask", ones}, {"token_type_ids", ones}});
  }
  const Graph forgetful = Graph::load(path);
  const Graph mindful = Graph::load(path);
  mindful.keep_plans(static_cast<int>(calls.size()));
  // The graphs take turns, and each call counts with its best time.
  std::vector<std::array<double, 2>> best(calls.size(), {HUGE_VAL, HUGE_VAL});
  for (int round = 0; round < 8; ++round)
    for (size_t call = 0; call < calls.size(); ++call)
      for (const int side : {0, 1}) {
        const auto run = [&] { (side == 0 ? forgetful : mindful).run(calls[call]); };
        best[call][side] = std::min(best[call][side], batch_nanoseconds(1, run));
      }
  std::array<double, 2> mean{};
  for (const auto& times : best)
    for (const int side : {0, 1}) mean[side] += times[side] / static_cast<double>(best.size());
  print("MiniLM with a new length in each call, over the same with its plans kept", 1.15, mean);
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 2 && argc != 3)
    throw Error("usage: bench_composing MULTIPLY_ADD_TANH_GRAPH [MINILM_GRAPH]");
  time_lora();
  time_norm();
  time_chain(argv[1]);
  if (argc == 3) time_lengths(argv[2]);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
