#pragma once

#include <array>
#include <cstddef>
#include <opdock/generator.hpp>
#include <opdock/sdk/dispatch.hpp>
#include <opdock/sdk/value.hpp>
#include <utility>

namespace opdock {

/// What a whole-tensor kernel gets each time that it runs.
class Run {
 public:
  Run(od_run* run, const void* const* reads, void* const* writes, Isa isa, int64_t first_row = 0,
      int64_t row_count = 0)
      : run_(run),
        reads_(reads),
        writes_(writes),
        isa_(isa),
        first_row_(first_row),
        row_count_(row_count) {}

  /// The first element of a tensor that the kernel reads or writes, for those that it does not
  /// take as parameters.
  template <class T>
  OPDOCK_DETAIL_HIDDEN const T* in(size_t index) const {
    return static_cast<const T*>(reads_[index]);
  }
  template <class T>
  OPDOCK_DETAIL_HIDDEN T* out(size_t index) const {
    return static_cast<T*>(writes_[index]);
  }

  /// The instruction set to pass to `vectorized`.
  Isa isa() const { return isa_; }

  /// The rows to compute, for a kernel given to `Call::run_rows`.
  int64_t first_row() const { return first_row_; }
  int64_t row_count() const { return row_count_; }

  /// The generator's state, for a kernel flagged OD_DRAWS.
  Generator generator() const { return {run_->seed[0], run_->seed[1]}; }

  /// The elementwise work left to a kernel flagged OD_TAKES_EPILOGUE, or null.
  const od_epilogue* epilogue() const { return run_->epilogue; }

  /// The handle of the C interface.
  od_run* handle() const { return run_; }

  /// Covers [0, n) with calls of `body(begin, end)` or `body(begin, end, worker)`, on several
  /// threads if that pays. `cost` is the time that one item takes, counted in the additions of
  /// single elements by a vector loop. `worker` is below `Call::threads()`, for indexing scratch.
  template <class Body>
  OPDOCK_DETAIL_HIDDEN void parallel_for(int64_t n, int64_t cost, const Body& body) const {
    struct Context {
      od_run* run;
      const Body& body;
    } context{run_, body};
    const auto part = [](void* erased, int64_t begin, int64_t end, int32_t worker) {
      const Context& self = *static_cast<Context*>(erased);
      return detail::guarded(self.run, [&] {
        if constexpr (std::is_invocable_v<Body, int64_t, int64_t, int32_t>) {
          self.body(begin, end, worker);
        } else {
          self.body(begin, end);
        }
      });
    };
    constexpr int64_t worth_a_thread = 32768;
    const int64_t grain = 1 + ((worth_a_thread - 1) / (cost > 1 ? cost : 1));
    detail::check(run_->parallel_for(run_, n, grain, part, &context));
  }

 private:
  od_run* run_;
  const void* const* reads_;
  void* const* writes_;
  Isa isa_;
  int64_t first_row_, row_count_;
};

/// The settings of `Call::run_rows`.
struct RowOptions {
  int64_t whole_reads = 0;  ///< So many of the first reads are not cut into rows.
  int64_t fewest_rows = 1;  ///< With fewer in a call, the kernel is slow.
  uint32_t flags = 0;       ///< As for `Call::run`.
};

#pragma GCC visibility push(hidden)

namespace detail {

/// A parameter's type; 0 for std::byte, which stands for any.
template <class T>
constexpr int32_t dtype_code() {
  if constexpr (std::same_as<const T, const std::byte>) {
    return 0;
  } else {
    return static_cast<int32_t>(dtype_of<T>());
  }
}

/// A kernel's pointer parameters: those to const are what it reads, the rest what it writes.
template <class... T>
struct TaskSignature {
  static constexpr size_t reads = (size_t{std::is_const_v<T>} + ... + 0);

  /// The types of the reads, and then of the writes.
  static constexpr auto dtypes = [] {
    std::array<int32_t, sizeof...(T)> types{};
    [[maybe_unused]] size_t next[] = {reads, 0};
    ((types[next[std::is_const_v<T>]++] = dtype_code<T>()), ...);
    return types;
  }();

  template <class Kernel>
  static void invoke(const Kernel& kernel, const Run& run) {
    [&]<size_t... I>(std::index_sequence<I...>) {
      kernel(run, pointer<T, I>(run)...);
    }(std::index_sequence_for<T...>{});
  }

 private:
  template <class U, size_t Position>
  static U* pointer(const Run& run) {
    constexpr size_t index = []<size_t... I>(std::index_sequence<I...>) {
      return (size_t{I < Position && std::is_const_v<T> == std::is_const_v<U>} + ...);
    }(std::index_sequence_for<T...>{});
    if constexpr (std::is_const_v<U>) {
      return run.in<U>(index);
    } else {
      return run.out<U>(index);
    }
  }
};

template <class Kernel, class... T, bool NoExcept>
TaskSignature<T...> signature_of(void (Kernel::*)(const Run&, T*...) const noexcept(NoExcept));

/// The host compares states byte by byte, so `isa` fills what would else be padding.
template <class Kernel>
struct TaskState {
  std::array<uint8_t, alignof(Kernel)> isa;
  Kernel kernel;
};

template <class Kernel>
constexpr size_t content_bytes<TaskState<Kernel>> = alignof(Kernel) + content_bytes<Kernel>;

/// The state of a task that can run row by row, and its functions.
template <class Kernel>
struct RowTask {
  static int run_rows(const void* erased, const void* const* reads, void* const* writes,
                      int64_t first, int64_t count, od_run* host) {
    const auto& state = static_cast<const RowTask*>(erased)->state;
    const Run run(host, reads, writes, Isa(state.isa[0]), first, count);
    return guarded(host,
                   [&] { decltype(signature_of(&Kernel::operator()))::invoke(state.kernel, run); });
  }

  static int run_all(const void* erased, const void* const* reads, void* const* writes,
                     od_run* host) {
    return run_rows(erased, reads, writes, 0, static_cast<const RowTask*>(erased)->rows, host);
  }

  int64_t rows;
  TaskState<Kernel> state;
};

template <class Kernel>
constexpr size_t content_bytes<RowTask<Kernel>> =
    (alignof(Kernel) > sizeof(int64_t) ? alignof(Kernel) : sizeof(int64_t)) +
    content_bytes<TaskState<Kernel>>;

template <class Kernel>
concept TaskKernel = requires { signature_of(&Kernel::operator()); };

}  // namespace detail

#pragma GCC visibility pop

}  // namespace opdock
