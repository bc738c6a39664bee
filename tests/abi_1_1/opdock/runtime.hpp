// Settings for the whole process. A PreparedOp keeps the thread count and the instruction set that
// were in force when it was prepared. Any other call, and each run of a graph, takes them as it
// starts.
#pragma once

#include <functional>
#include <opdock/types.hpp>

namespace opdock {

/// The most threads that one op uses, its caller's included. It starts as OPDOCK_THREADS, else as
/// OMP_NUM_THREADS, else as the CPUs that the affinity mask and the cgroup's quota allow.
OPDOCK_API int threads();

/// Sets that limit, from 1 to 1024.
OPDOCK_API void set_threads(int count);

/// Calls `work(0)` to `work(count - 1)`, in any order and on any threads, and returns when all have
/// finished. `work` never throws. Several threads may call a pool at once.
using ThreadPool = std::function<void(int count, const std::function<void(int)>& work)>;

/// Runs ops on the application's threads; an empty pool restores opdock's own. No op may be
/// running. The pool stays in use through `fork` and exit, so unset it before its threads are gone.
OPDOCK_API void set_thread_pool(ThreadPool pool);

/// The instruction set in use: the CPU's widest, or less if OPDOCK_ISA says so.
OPDOCK_API Isa isa();

/// Sets it. A set that the CPU lacks means the widest that it has.
OPDOCK_API void set_isa(Isa limit);

/// "baseline", "avx2" or "avx512", as OPDOCK_ISA spells them.
OPDOCK_API std::string_view name(Isa isa);

namespace detail {

/// Has `check` called between the steps of every op and graph, on the thread that runs it. It may
/// throw Stopped. It is for an interpreter, whose signal handlers run only when it asks.
OPDOCK_API void set_step_check(void (*check)());

}  // namespace detail
}  // namespace opdock
