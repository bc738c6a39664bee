#include "engine/threads.hpp"

#include <omp.h>

#include <atomic>
#include <charconv>
#include <cstdlib>
#include <opdock/runtime.hpp>
#include <utility>

#include "tensor/fail.hpp"

namespace opdock {
namespace {

constexpr int most_threads = 1024;

int initial_threads() {
  const char* variable = std::getenv("OPDOCK_THREADS");
  const std::string_view text = variable != nullptr ? variable : "";
  if (text.empty()) return std::min(omp_get_max_threads(), most_threads);
  int count = 0;
  const char* end = std::from_chars(text.begin(), text.end(), count).ptr;
  detail::ensure(end == text.end() && count >= 1 && count <= most_threads,
                 "OPDOCK_THREADS is '{}', but must be from 1 to {}", text, most_threads);
  return count;
}

std::atomic<int> thread_limit = 0;

ThreadPool& application_pool() {
  static ThreadPool pool;
  return pool;
}

thread_local bool on_pool = false;

}  // namespace

int threads() {
  if (const int limit = thread_limit.load(std::memory_order_relaxed)) return limit;
  static const int initial = initial_threads();
  return initial;
}

void set_threads(int count) {
  detail::ensure(count >= 1 && count <= most_threads, "{} threads: the count must be from 1 to {}",
                 count, most_threads);
  thread_limit = count;
}

void set_thread_pool(ThreadPool pool) { application_pool() = std::move(pool); }

void detail::run_on_pool(int count, const std::function<void(int)>& work) {
  const auto marked = [&](int worker) {
    const bool before = std::exchange(on_pool, true);
    work(worker);
    on_pool = before;
  };
  if (on_pool) {
    for (int worker = 0; worker < count; ++worker) work(worker);
  } else if (application_pool()) {
    application_pool()(count, std::cref(marked));
  } else {
    // The team keeps one size, since libgomp ends and restarts threads whenever that changes.
    [[maybe_unused]] const int team = std::max(threads(), 2);
#pragma omp parallel for num_threads(team) schedule(static, 1)
    for (int worker = 0; worker < count; ++worker) marked(worker);
  }
}

}  // namespace opdock
