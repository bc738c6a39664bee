#pragma once

#include <chrono>

/// The mean time of `batch` calls, in nanoseconds.
double batch_nanoseconds(int batch, const auto& work) {
  const auto start = std::chrono::steady_clock::now();
  for (int i = 0; i < batch; ++i) work();
  return std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - start)
             .count() /
         batch;
}
