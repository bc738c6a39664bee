// Settings for the whole process. Ops and graphs keep the thread count and the instruction set that
// were in force when they were prepared.
#pragma once

#include <functional>
#include <opdock/types.hpp>

namespace opdock {

/// The most threads that one op uses. It starts as OPDOCK_THREADS, else as OpenMP's default.
OPDOCK_API int threads();

/// Sets that limit, from 1 to 1024.
OPDOCK_API void set_threads(int count);

/// Calls `work(0)` to `work(count - 1)`, in any order and on any threads, and returns when all have
/// finished. `work` never throws. Several threads may call a pool at once.
using ThreadPool = std::function<void(int count, const std::function<void(int)>& work)>;

/// Runs ops on the application's threads; an empty pool restores OpenMP. No op may be running.
OPDOCK_API void set_thread_pool(ThreadPool pool);

/// The instruction set in use: the CPU's widest, or less if OPDOCK_ISA says so.
OPDOCK_API Isa isa();

/// Sets it. A set that the CPU lacks means the widest that it has.
OPDOCK_API void set_isa(Isa limit);

/// "baseline", "avx2" or "avx512", as OPDOCK_ISA spells them.
OPDOCK_API std::string_view name(Isa isa);

}  // namespace opdock
