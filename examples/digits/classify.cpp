// Classifies handwritten digits with a CNN that ND4J trained, and draws the first few.
// Usage: classify examples/digits
#include <fmt/format.h>

#include <array>
#include <opdock/opdock.hpp>

namespace {

/// Draws images of shape [N, 1, height, width], with pixels from 0 to 16, side by side.
void draw(const opdock::Tensor& images) {
  constexpr std::array shades{"  ", "░░", "▒▒", "▓▓", "██"};
  const std::vector<size_t> pixels = images.permute({2, 0, 1, 3}).to_vector<size_t>();
  const size_t width = images.dim(3);
  for (size_t i = 1; i <= pixels.size(); ++i) {
    const char* gap = i % (width * images.dim(0)) == 0 ? "\n" : i % width == 0 ? "   " : "";
    fmt::print("{}{}", shades.at((pixels[i - 1] + 1) / 4), gap);
  }
}

}  // namespace

int main(int argc, char** argv) try {
  using opdock::Tensor;
  const std::filesystem::path folder = argc > 1 ? argv[1] : ".";
  const Tensor images = opdock::load_array(folder / "images.npy");
  const Tensor labels = opdock::load_array(folder / "labels.npy").astype(opdock::DType::int64);

  const auto graph = opdock::Graph::load(folder / "graph.fb");
  const Tensor probabilities =
      graph.run({{"images", images}}, {.outputs = {"probabilities"}}).at("probabilities");

  const opdock::Registry& ops = opdock::default_registry();
  const Tensor digits = ops.at("index_reduce/arg_max")(probabilities, {.axes = {1}});
  const Tensor confidence = ops.at("reduce_same/max")(probabilities, {.axes = {1}});
  const Tensor matches = ops.at("pairwise_bool/equal")(digits, labels);
  const int64_t correct = *ops.at("reduce_long/count_nonzero")(matches).data<int64_t>();

  constexpr int shown = 4;
  draw(images.slice(0, 0, shown));
  for (int i = 0; i < shown; ++i) {
    const double percent = 100.0 * confidence.data<float>()[i];
    fmt::print("{:^16}   ", fmt::format("{} ({:.1f}%)", digits.data<int64_t>()[i], percent));
  }
  fmt::print("\n\n{} of {} correct: {:.1f}%\n", correct, labels.size(),
             100.0 * correct / labels.size());
} catch (const std::exception& error) {
  std::fprintf(stderr, "classify: %s\n", error.what());
  return 1;
}
