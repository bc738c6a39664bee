// A program built from the headers of release 1.0 in opdock/. Every later 1.x must run it. Its
// argument is a graph that gives the absolute value of x0.
#include <sys/mman.h>
#include <unistd.h>

#include <cstdio>
#include <opdock/opdock.hpp>

namespace {

using opdock::Tensor;

template <class Options>
concept IsOfRelease1 = !requires(Options options) { options.threads; };
static_assert(IsOfRelease1<opdock::Args> && IsOfRelease1<opdock::RunOptions>);

/// A copy that ends where memory does, so that reading a later member would crash.
template <class Options>
std::shared_ptr<Options> at_the_edge(const Options& options) {
  const size_t page = getpagesize();
  auto* pages = static_cast<char*>(
      mmap(nullptr, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  mprotect(pages + page, page, PROT_NONE);
  return {new (pages + page - sizeof(Options)) Options(options), std::destroy_at<Options>};
}

void print(const Tensor& tensor) {
  for (const float value : tensor.to_vector<float>()) std::printf("%g ", value);
  std::puts("");
}

}  // namespace

int main(int /*argc*/, char** argv) {
  const Tensor x = Tensor::of<float>({-1, 2, -3, 4, 5, 6, 7, -8}, {2, 4});
  const opdock::OpClass sum = opdock::default_registry().at("reduce_same/sum");
  const auto args = at_the_edge<opdock::Args>({.axes = {1}, .keep_dims = true});
  print(sum(x, *args));
  const Tensor sums = Tensor::zeros(opdock::DType::float32, {2, 1});
  sum.run_into(x.slice(1, 0, 2), sums, *args);
  print(sums);
  sum.prepare(x, *args).run(x, sums);
  print(sums);

  const auto graph = opdock::Graph::load(argv[1]);
  const std::string output = graph.outputs().at(0);
  std::vector<opdock::StepTime> steps;
  const auto options = at_the_edge<opdock::RunOptions>({.outputs = {output}, .profile = &steps});
  print(graph.run({{"x0", x}}, *options).at(output));
  const Tensor y = Tensor::zeros(x.dtype(), x.shape());
  graph.run_into({{"x0", x}}, {{output, y}}, *options);
  print(y);
  try {
    opdock::default_registry().at("absent");
  } catch (const opdock::OpNotFound&) {
    std::puts(steps.empty() ? "no profile" : "done");
  }
}
