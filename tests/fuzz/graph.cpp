// Any bytes, as a graph that is loaded and run within caps, give results or an Error.
#include <opdock/graph.hpp>
#include <opdock/runtime.hpp>

namespace {

using opdock::Tensor;

/// Small numbers, which also serve as indices, in the declared shape if that is modest.
Tensor value_for(const opdock::GraphInput& input, int64_t unknown_size) {
  constexpr int64_t most_elements = 4096;
  opdock::Shape shape = input.shape.value_or(opdock::Shape{unknown_size});
  int64_t count = 1;
  for (int64_t& size : shape) {
    if (size < 0) size = unknown_size;
    if (size > most_elements || size * count > most_elements) size = 1;
    count *= size;
  }
  std::vector<float> values(count);
  for (int64_t i = 0; i < count; ++i) values[i] = static_cast<float>((i + 1) % 3);
  return Tensor::of(values, shape);
}

void run(const opdock::Graph& graph, bool fuse, int64_t unknown_size) {
  try {
    opdock::NamedTensors inputs;
    for (const opdock::GraphInput& input : graph.inputs())
      inputs[input.name] = value_for(input, unknown_size);
    opdock::RunOptions options{.fuse = fuse, .max_bytes = 1 << 20, .max_iterations = 50, .seed = 1};
    options.deadline = std::chrono::steady_clock::now() + std::chrono::seconds(1);
    graph.run(inputs, options);
  } catch (const opdock::Error&) {
    return;
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* bytes, size_t size) {
  opdock::set_threads(1);
  try {
    const auto graph = opdock::Graph::load(std::as_bytes(std::span(bytes, size)));
    run(graph, false, 2);
    run(graph, true, 2);
    run(graph, true, 1);
  } catch (const opdock::Error&) {
    return 0;
  }
  return 0;
}
