#pragma once

#include <atomic>

namespace opdock::detail {

/// What `set_step_check` was given.
inline constinit std::atomic<void (*)()> step_check = nullptr;

inline void run_step_check() {
  if (const auto check = step_check.load(std::memory_order_acquire)) check();
}

}  // namespace opdock::detail
