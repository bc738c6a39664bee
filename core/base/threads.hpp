#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>

namespace opdock::detail {

/// Gives a thread count back, or throws if it is out of range.
int checked_threads(int count);

/// Calls `work(0)` to `work(count - 1)` on the application's pool, or else on our own.
void run_on_pool(int count, const std::function<void(int)>& work);

/// How many of `threads` it pays to use on `items` that each take `cost` additions.
inline int workers_for(int threads, int64_t items, int64_t cost) {
  constexpr int64_t worth_a_thread = 32768;
  const int64_t grain = std::max<int64_t>(worth_a_thread / cost, 1);
  return static_cast<int>(std::clamp<int64_t>(items / grain, 1, threads));
}

/// Cuts [0, n) evenly and calls `body(begin, end, worker)`, which must not throw, for each part.
template <class Body>
void in_parallel(int workers, int64_t n, const Body& body) {
  if (workers <= 1) return body(int64_t{0}, n, 0);
  const auto start = [&](int64_t worker) {
    return n / workers * worker + std::min(worker, n % workers);
  };
  const auto part = [&](int worker) { body(start(worker), start(worker + 1), worker); };
  run_on_pool(workers, std::cref(part));
}

}  // namespace opdock::detail
