// Several ops as one, with no plugin and no model file.
#include <fmt/format.h>

#include <opdock/opdock.hpp>

using namespace opdock;

int main() try {
  // One pass over memory: the arithmetic, the tanh and the sum run block by block, in cache.
  const OpClass score = compose([](const Call& call) {
    const Value z = call.input(0) * call.input(1) + call.attribute<double>("bias");
    return call.invoke("reduce_sum", {call.invoke("tanh", {z})}, {.axes = {-1}});
  });

  const Tensor x = Tensor::of<float>({0, 1, 2, 3, 4, 5}, {2, 3});
  const Tensor weights = Tensor::of<float>({0.5, -0.25, 0.125});
  const Tensor scores = score(x, weights, {.attributes = {{"bias", -0.5}}});
  fmt::print("scores: {:.4f} {:.4f}\n", scores.data<float>()[0], scores.data<float>()[1]);
} catch (const std::exception& error) {
  std::fprintf(stderr, "pipeline: %s\n", error.what());
  return 1;
}
