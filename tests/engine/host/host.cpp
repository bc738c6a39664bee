// A program for what shows only at the start or the end of a process. Its argument says what to do.
#include <fmt/format.h>

#include <opdock/opdock.hpp>

namespace {

using opdock::Tensor;

float sum_of_ones() {
  const Tensor ones = Tensor::of(std::vector(1 << 23, 1.0F));
  return *opdock::default_registry().at("reduce_same/sum")(ones).data<float>();
}

/// Made before anything in the library, and so destroyed after it.
struct Latecomer {
  bool is_armed = false;
  ~Latecomer() {
    if (is_armed) fmt::print("at exit {}\n", sum_of_ones());
  }
} latecomer;

}  // namespace

int main(int argc, char** argv) {
  const std::string_view job = argc > 1 ? argv[1] : "";
  if (job == "threads") fmt::print("{}\n", opdock::threads());
  if (job == "isa") fmt::print("{}\n", name(opdock::isa()));
  if (job == "own_pool")
    opdock::set_thread_pool([order = std::vector{1, 0}](int count, const auto& work) {
      for (const int part : order)
        if (part < count) work(part);
    });
  if (job == "sum" || job == "own_pool") {
    fmt::print("{}\n", sum_of_ones());
    latecomer.is_armed = true;
  }
}
