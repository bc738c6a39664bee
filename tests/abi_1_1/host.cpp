// A program built from the headers of release 1.1 in opdock/, for C++ and for C. Every later 1.x
// must run it. Its argument is a graph that gives the absolute value of x0.
#include <opdock/c_api.h>

#include <cstdio>
#include <opdock/opdock.hpp>

namespace {

using opdock::Tensor;

void print(const Tensor& tensor) {
  for (const float value : tensor.to_vector<float>()) std::printf("%g ", value);
  std::puts("");
}

void use_ops(const Tensor& x) {
  const opdock::OpClass elu = opdock::default_registry().at("elu");
  print(elu(Tensor::of<float>({-100, 3}), {.threads = 1, .attributes = {{"alpha", 2.0}}}));
  const opdock::AttributeSpec& alpha = elu.attributes().at(0);
  std::printf("%s %g\n", alpha.name.c_str(), std::get<double>(alpha.fallback.value_or(0.0)));
  const opdock::OpClass squares = opdock::compose([](const opdock::Call& call) {
    return call.invoke("reduce_sum", call.input(0) * call.input(0), {.axes = {1}});
  });
  print(squares(x));
}

void use_graph(const Tensor& x, const char* path) {
  const auto graph = opdock::Graph::load(path);
  const opdock::GraphDescription description = graph.describe();
  const std::string& output = description.variables.at(description.outputs.at(0)).name;
  std::printf("%s %zu\n", description.variables.at(description.inputs.at(0)).name.c_str(),
              description.nodes.size());
  print(graph.run({{"x0", x}}, {.threads = 1}).at(output));
  try {
    graph.run({{"x0", x}}, {.deadline = std::chrono::steady_clock::time_point()});
  } catch (const opdock::Stopped&) {
    std::puts("stopped");
  }
}

void use_c(const Tensor& x) {
  const int64_t axis = 1;
  opdock_args args{};
  args.size = sizeof args;
  args.axes = {&axis, 1};
  opdock_op* sum = nullptr;
  opdock_tensor* input = nullptr;
  opdock_tensor* sums = nullptr;
  if (opdock_op_named("reduce_same/sum", &sum) == OPDOCK_OK &&
      opdock_tensor_borrow_const(x.data(), OD_FLOAT32, 2, x.shape().data(), nullptr, &input) ==
          OPDOCK_OK &&
      opdock_op_run(sum, &input, 1, &args, &sums, 1) == OPDOCK_OK)
    print(Tensor::borrow(opdock_tensor_data(sums), x.dtype(), {2}));
  opdock_tensor_free(sums);
  opdock_tensor_free(input);
  opdock_op_free(sum);
}

}  // namespace

int main(int /*argc*/, char** argv) try {
  const Tensor x = Tensor::of<float>({1, 2, 3, 4, 5, 6, 7, 8}, {2, 4});
  use_ops(x);
  use_graph(Tensor::of<float>({-1, 2, -3, 4, 5, 6, 7, -8}, {2, 4}), argv[1]);
  use_c(x);
} catch (const std::exception& error) {
  std::puts(error.what());
  return 1;
}
