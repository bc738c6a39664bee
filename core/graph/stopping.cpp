#include "graph/stopping.hpp"

#include <algorithm>
#include <cmath>
#include <opdock/message.hpp>

namespace opdock::detail {

std::chrono::steady_clock::time_point deadline_after(double seconds) {
  using Clock = std::chrono::steady_clock;
  ensure(!std::isnan(seconds), "the timeout is not a number");
  constexpr double century = 100 * 365.25 * 24 * 3600;  // The clock overflows after three.
  const std::chrono::duration<double> timeout(std::clamp(seconds, 0.0, century));
  return Clock::now() + std::chrono::duration_cast<Clock::duration>(timeout);
}

}  // namespace opdock::detail
