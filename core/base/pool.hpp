// The library's own threads.
#pragma once

#include <functional>

namespace opdock::detail {

inline constexpr int most_threads = 1024;

/// Calls `work(0)` to `work(count - 1)`, which must not throw, on the caller and on any workers
/// that are free, in the caller's FloatMode. It starts workers as they are needed, up to one fewer
/// than `count` or `threads`, whichever is more. Any number of threads may call it at once.
void run_on_workers(int count, int threads, const std::function<void(int)>& work);

}  // namespace opdock::detail
