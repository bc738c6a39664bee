// For busy.py: bench_repeat DIGITS_FOLDER IMAGES prints the mean seconds of a run of the model.
#include <fmt/format.h>

#include <chrono>
#include <opdock/opdock.hpp>

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  const std::filesystem::path folder = argv[1];
  const auto graph = opdock::Graph::load(folder / "graph.fb");
  const opdock::NamedTensors inputs{
      {"images", opdock::load_array(folder / "images.npy").slice(0, 0, std::stoi(argv[2]))}};
  const opdock::NamedTensors outputs = graph.run(inputs);

  using Clock = std::chrono::steady_clock;
  const Clock::time_point start = Clock::now();
  std::chrono::duration<double> elapsed{};
  double runs = 0;
  for (; elapsed.count() < 2; elapsed = Clock::now() - start) {
    graph.run_into(inputs, outputs);
    ++runs;
  }
  fmt::print("{}\n", elapsed.count() / runs);
}
