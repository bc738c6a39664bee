#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <limits>

namespace opdock::cli {

class Stopwatch {
 public:
  double seconds() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

/// Calls `work` for about half a second, and at least three times.
void repeat_for_a_while(const auto& work) {
  const Stopwatch total;
  for (int64_t round = 0; round < 3 || total.seconds() < 0.5; ++round) work();
}

/// Prints the best time of one call. Short calls are timed in batches, so that reading the clock
/// does not count.
void print_best_time(const auto& call) {
  constexpr double shortest_batch = 20e-6;
  int64_t batch = 1;
  double best = std::numeric_limits<double>::infinity();
  repeat_for_a_while([&] {
    const Stopwatch watch;
    for (int64_t i = 0; i < batch; ++i) call();
    const double seconds = watch.seconds();
    best = std::min(best, seconds / static_cast<double>(batch));
    if (seconds < shortest_batch) batch *= 2;
  });
  fmt::print(stderr, "best_seconds={:.4e}\n", best);
}

}  // namespace opdock::cli
