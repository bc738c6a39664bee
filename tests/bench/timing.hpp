#pragma once

#include <algorithm>
#include <chrono>

/// The best time of one call, in nanoseconds, over batches of `batch` calls for half a second.
double nanoseconds(int batch, const auto& work) {
  using Clock = std::chrono::steady_clock;
  auto best = Clock::duration::max();
  for (const auto end = Clock::now() + std::chrono::milliseconds(500); Clock::now() < end;) {
    const auto start = Clock::now();
    for (int i = 0; i < batch; ++i) work();
    best = std::min(best, Clock::now() - start);
  }
  return std::chrono::duration<double, std::nano>(best).count() / batch;
}
