// A caller offers its job to idle workers, and starts on it at once. Each part goes to whoever
// claims it first. When all are claimed, the caller withdraws the offers that were not taken up, so
// it never waits for a worker that has not begun.
//
// Nothing here is ever destroyed, since static destructors may still run ops.
#include "base/pool.hpp"

#include <pthread.h>
#include <sched.h>
#include <semaphore.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <csignal>
#include <cstdint>
#include <cstring>
#include <memory>
#include <mutex>

#include "base/float_mode.hpp"
#include "base/mutex.hpp"

namespace opdock::detail {
namespace {

using namespace std::chrono_literals;

/// Waking a thread takes as long as a small op, so one that waits polls for this long first.
constexpr auto polling_time = 500us;
/// After this much of that time, it lets any other thread have its core.
constexpr auto spinning_time = 5us;

/// Polls until `is_ready`, or gives up and returns false.
bool poll_until(const auto& is_ready) {
  using Clock = std::chrono::steady_clock;
  if (is_ready()) return true;
  for (const Clock::time_point start = Clock::now();;) {
    for (int round = 0; round < 16; ++round) {
#ifdef __x86_64__
      __builtin_ia32_pause();
#elif defined(__aarch64__)
      asm volatile("isb");  // `yield` takes no time on most cores.
#endif
      if (is_ready()) return true;
    }
    const Clock::duration waited = Clock::now() - start;
    if (waited > polling_time) return false;
    if (waited > spinning_time) sched_yield();
  }
}

/// libstdc++ 12's std::counting_semaphore can miss a wake-up.
class Semaphore {
 public:
  Semaphore() { sem_init(&semaphore_, 0, 0); }
  ~Semaphore() { sem_destroy(&semaphore_); }
  Semaphore(const Semaphore&) = delete;
  Semaphore& operator=(const Semaphore&) = delete;

  void release() { sem_post(&semaphore_); }
  void acquire() {
    while (sem_wait(&semaphore_) != 0) continue;  // A signal interrupted it.
  }

 private:
  sem_t semaphore_{};
};

class alignas(64) Job {
 public:
  Job(int count, const std::function<void(int)>& work) : work_(work), count_(count) {
    std::memset(claimed_, 0, count);
    claimed_[0] = true;
  }

  /// Does every part that is unclaimed, beginning at `first`. A worker that gets the same part of
  /// each job finds its data in its cache.
  void do_parts(int first) {
    for (int step = 0; step < count_; ++step) do_part((first + step) % count_);
  }

  Semaphore left;  ///< Released by a worker that leaves while the caller sleeps.
  const FloatMode mode;

 private:
  void do_part(int part) {
    const std::atomic_ref claimed(claimed_[part]);
    if (!claimed.load(std::memory_order_relaxed) && !claimed.exchange(true)) work_(part);
  }

  const std::function<void(int)>& work_;
  const int count_;
  bool claimed_[most_threads];
};

class alignas(64) Worker {
 public:
  /// False if the system has no room for another thread.
  bool start() {
    // The host's own threads take its signals, but for those that the running code causes.
    sigset_t blocked;
    sigset_t previous;
    sigfillset(&blocked);
    for (const int own : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS, SIGPROF})
      sigdelset(&blocked, own);
    pthread_sigmask(SIG_SETMASK, &blocked, &previous);
    // A std::thread frees memory as it ends, for which malloc would reserve it a 64 MiB arena.
    const int error = pthread_create(&thread_, nullptr, serve, this);
    pthread_sigmask(SIG_SETMASK, &previous, nullptr);
    return error == 0;
  }

  /// Ends the thread of a worker that no caller can see yet.
  void dismiss() {
    if (state_.exchange(dismissed) == asleep) alarm_.release();
    pthread_join(thread_, nullptr);
  }

  /// False if it is not free.
  bool offer(Job& job, int first_part) {
    State seen = state_.load(std::memory_order_relaxed);
    while (seen == idle || seen == asleep) {
      first_part_.store(first_part, std::memory_order_relaxed);
      if (!state_.compare_exchange_weak(seen, with(job, offered))) continue;
      if (seen == asleep) alarm_.release();
      return true;
    }
    return false;
  }

  /// Returns once the worker has no more to do with the job, if it ever had.
  void recall(Job& job) {
    State expected = with(job, offered);
    if (state_.load(std::memory_order_relaxed) == expected &&
        state_.compare_exchange_strong(expected, idle))
      return;
    expected = with(job, working);
    if (!poll_until([&] { return state_.load() != expected; }) &&
        state_.compare_exchange_strong(expected, with(job, awaited)))
      job.left.acquire();
  }

 private:
  /// One of the first three, or the address of a job plus one of the others.
  using State = uintptr_t;
  enum : State { idle, asleep, dismissed, offered, working, awaited };

  static State with(Job& job, State phase) { return reinterpret_cast<State>(&job) + phase; }

  static void* serve(void* worker) {
    pthread_setname_np(pthread_self(), "opdock");
    auto& self = *static_cast<Worker*>(worker);
    for (State seen = self.next_call(); seen != dismissed; seen = self.next_call()) {
      // NOLINTNEXTLINE(performance-no-int-to-ptr)
      auto* job = reinterpret_cast<Job*>(seen - offered);
      if (self.state_.compare_exchange_strong(seen, seen - offered + working)) self.help_with(*job);
    }
    return nullptr;
  }

  /// Waits for an offer or a dismissal.
  State next_call() {
    State seen = idle;
    while (!poll_until([&] { return (seen = state_.load()) != idle; }))
      if (state_.compare_exchange_strong(seen, asleep)) alarm_.acquire();
    return seen;
  }

  void help_with(Job& job) {
    job.mode.adopt();
    job.do_parts(first_part_.load(std::memory_order_relaxed));
    if (const State sleeping = with(job, awaited); state_.exchange(idle) == sleeping)
      job.left.release();
  }

  std::atomic<State> state_ = idle;
  std::atomic<int> first_part_ = 1;  ///< Only a hint: it may be a rival caller's.
  Semaphore alarm_;
  pthread_t thread_{};
};

constinit Mutex hiring;
constinit Worker* workers[most_threads];
constinit std::atomic<int> worker_count = 0;
constinit std::atomic<int> most_workers = most_threads - 1;

/// Starts workers until there are `wanted`. If the system runs out of threads or address space,
/// half of the new ones end again, to leave some for the host, and no more are ever started.
void hire(int wanted) {
  const std::scoped_lock lock(hiring);
  const int earlier = worker_count;
  int count = earlier;
  while (count < std::min(wanted, most_workers.load())) {
    std::unique_ptr<Worker> worker(new (std::nothrow) Worker);
    if (worker && worker->start())
      workers[count++] = worker.release();
    else
      most_workers = (earlier + count) / 2;
  }
  while (count > most_workers) std::unique_ptr<Worker>(workers[--count])->dismiss();
  worker_count = count;
}

/// A forked child has none of the threads, and starts its own.
[[gnu::constructor]] void prepare_for_forks() {
  pthread_atfork(nullptr, nullptr, [] {
    worker_count = 0;
    most_workers = most_threads - 1;
  });
}

}  // namespace

void run_on_workers(int count, int threads, const std::function<void(int)>& work) {
  Job job(count, work);
  const int limit = std::max(count, threads) - 1;
  int asked = 0;
  for (int part = 1; part < count; ++asked) {
    if (asked == worker_count) {
      if (asked < std::min(limit, most_workers.load())) hire(std::min(asked + count - part, limit));
      if (asked == worker_count) break;
    }
    if (workers[asked]->offer(job, part)) ++part;
  }
  work(0);
  job.do_parts(1);
  for (int index = 0; index < asked; ++index) workers[index]->recall(job);
}

}  // namespace opdock::detail
