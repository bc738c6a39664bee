#include "base/threads.hpp"

#include <pthread.h>

#include <atomic>
#include <cstdlib>
#include <opdock/message.hpp>
#include <opdock/runtime.hpp>
#include <utility>

#include "base/as_integer.hpp"
#include "base/cpu_count.hpp"
#include "base/float_mode.hpp"
#include "base/pool.hpp"

namespace opdock {
namespace {

using detail::most_threads;

const char* variable(const char* name) {
  const char* text = std::getenv(name);
  return text != nullptr ? text : "";
}

[[gnu::noinline]] int default_threads() {
  if (const std::string_view text = variable("OPDOCK_THREADS"); !text.empty()) {
    const int64_t count = detail::as_integer(text).value_or(0);
    detail::ensure(count >= 1 && count <= most_threads,
                   "OPDOCK_THREADS is '{}', but must be from 1 to {}", text, most_threads);
    return static_cast<int>(count);
  }
  // As in OpenMP, the first number of a list counts, and nonsense is ignored.
  const long openmp = std::strtol(variable("OMP_NUM_THREADS"), nullptr, 10);
  return static_cast<int>(
      std::min<long>(openmp > 0 ? openmp : detail::usable_cpus(), most_threads));
}

// Each is 0 until it is known.
std::atomic<int> chosen_count = 0;
std::atomic<int> default_count = 0;

/// A forked worker is often given CPUs of its own.
[[gnu::constructor]] void prepare_for_forks() {
  pthread_atfork(nullptr, nullptr, [] { default_count = 0; });
}

/// Not destroyed at exit, since static destructors may still run ops.
constinit const ThreadPool* application_pool = nullptr;

thread_local bool on_application_pool = false;

void run_on_application_pool(int count, const std::function<void(int)>& work) {
  const detail::FloatMode callers;
  const auto as_caller = [&](int worker) {
    const detail::FloatMode own;
    callers.adopt();
    const bool before = std::exchange(on_application_pool, true);
    work(worker);
    on_application_pool = before;
    own.adopt();
  };
  if (!on_application_pool) return (*application_pool)(count, std::cref(as_caller));
  // A pool whose threads all wait for further work of theirs would never finish.
  for (int worker = 0; worker < count; ++worker) work(worker);
}

}  // namespace

int threads() {
  if (const int count = chosen_count.load(std::memory_order_relaxed)) return count;
  if (const int count = default_count.load(std::memory_order_relaxed)) return count;
  return default_count = default_threads();
}

int detail::checked_threads(int count) {
  ensure(count >= 1 && count <= most_threads, "{} threads: the count must be from 1 to {}", count,
         most_threads);
  return count;
}

void set_threads(int count) { chosen_count = detail::checked_threads(count); }

void set_thread_pool(ThreadPool pool) {
  delete std::exchange(application_pool, pool ? new ThreadPool(std::move(pool)) : nullptr);
}

void detail::run_on_pool(int count, const std::function<void(int)>& work) {
  if (application_pool != nullptr) return run_on_application_pool(count, work);
  run_on_workers(count, threads(), work);
}

}  // namespace opdock
