// What a task needs in order to take an epilogue, besides the arithmetic in simd-inl.hpp.
#pragma once

#include <opdock/sdk/run.hpp>

namespace opdock {

/// The flags of a task that writes T and honours `Run::epilogue`.
template <class T>
inline constexpr uint32_t epilogue_flags = std::same_as<T, float> ? OD_TAKES_EPILOGUE : 0;

/// Applies the epilogue's activation, if any, to `rows` finished stretches, `pitch` apart.
template <class T>
void activate(const Run& run, T* values, int64_t rows, int64_t length, int64_t pitch) {
  if constexpr (std::same_as<T, float>) {
    if (run.epilogue() == nullptr || run.epilogue()->activate == nullptr) return;
    if (length == pitch) length *= std::exchange(rows, 1);
    for (int64_t row = 0; row < rows; ++row)
      require(run.epilogue()->activate(run.handle(), values + (row * pitch), length) == OD_OK,
              "its kernel failed and gave no reason");
  }
}

}  // namespace opdock
