// Tensors pass between opdock and another library, here played by plain structs, with no copy.
#include <fmt/format.h>

#include <opdock/dlpack.hpp>
#include <opdock/opdock.hpp>

int main() try {
  // In: opdock squares the other library's matrix where it lies.
  float elements[] = {1, 2, 3, 4, 5, 6};
  int64_t shape[] = {2, 3};
  const DLTensor theirs{elements, {kDLCPU, 0}, 2, {kDLFloat, 32, 1}, shape, nullptr, 0};
  const opdock::Tensor x = opdock::from_dlpack(theirs);
  opdock::default_registry().at("transform_same/square").run_into(x, x);
  fmt::print("their last element is now {:.0f}\n", elements[5]);

  // Out: the other library keeps opdock's result for as long as it likes.
  const opdock::OpClass sum = opdock::default_registry().at("reduce_same/sum");
  DLManagedTensorVersioned* ours = opdock::to_dlpack_versioned(sum(x, {.axes = {1}}));
  const auto* sums = static_cast<const float*>(ours->dl_tensor.data);
  fmt::print("the rows sum to {:.0f} and {:.0f}\n", sums[0], sums[1]);
  ours->deleter(ours);
} catch (const std::exception& error) {
  std::fprintf(stderr, "exchange: %s\n", error.what());
  return 1;
}
