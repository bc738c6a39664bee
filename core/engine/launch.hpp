// A step made ready to run, and what it runs with.
#pragma once

#include <atomic>
#include <functional>
#include <opdock/generator.hpp>
#include <span>

#include "engine/step.hpp"

namespace opdock::detail {

/// The settings under which work is prepared.
struct Target {
  Isa isa = Isa::baseline;
  int threads = 1;

  /// The process's settings, but for a run's own thread count if that is not 0.
  static Target current(int threads = 0);
  bool operator==(const Target&) const = default;
};

/// Where a view's first element is, once a run has said where its memory lies.
struct Address {
  int base = 0;
  intptr_t offset = 0;
};

/// What a launch is compiled against.
struct Placement {
  Target target;
  std::span<const Address> buffers;

  /// What to give a view as its buffer, if it begins right at one of the runner's bases.
  static int at_base(int base) { return ~base; }

  Address operator()(const View& view) const {
    if (view.buffer < 0) return {~view.buffer, 0};
    return {buffers[view.buffer].base, buffers[view.buffer].offset + view.offset};
  }
};

/// Runs the steps of one program once: it has their memory, their draws and the first failure.
/// Kernels see it as od_run.
class Runner : public od_run {
 public:
  Runner(const intptr_t* bases, std::byte* scratch_area, const Generator* draws, int threads)
      : od_run{sizeof(od_run), {}, nullptr, &record, &split},
        scratch(scratch_area),
        bases_(bases),
        draws_(draws),
        threads_(threads) {}

  /// For one thread's tiles within a run, which learns of any failure.
  Runner(Runner& whole, const intptr_t* bases, std::byte* scratch_area)
      : Runner(bases, scratch_area, nullptr, 1) {
    whole_ = &whole;
  }

  std::byte* at(Address address) const {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): constants have base 0 and an absolute offset.
    return reinterpret_cast<std::byte*>(bases_[address.base] + address.offset);
  }

  /// Shows kernels the generator's state for one of the program's draws; -1 is none.
  void use_draw(int draw) {
    if (draw < 0) return;
    seed[0] = draws_[draw].root;
    seed[1] = draws_[draw].node;
  }

  /// True if a kernel's status is OD_OK. If not, the first kernel to fail is remembered.
  bool succeeded(int status, const Kernel& kernel) {
    if (status == OD_OK) [[likely]]
      return true;
    const Kernel* none = nullptr;
    whole_->culprit_.compare_exchange_strong(none, &kernel);
    return false;
  }

  bool has_failed() const { return culprit_.load(std::memory_order_relaxed) != nullptr; }

  /// Throws that kernel's Error, if there is one. No kernel may be running.
  void throw_if_failed() const {
    if (has_failed()) [[unlikely]]
      throw_failure();
  }

  std::byte* const scratch;  ///< For the running launch alone.
  int64_t first_row = 0;     ///< Of a task that runs on a tile.

 private:
  static int record(od_run* run, const char* message, const od_detail* details, int32_t count);
  static int split(od_run* run, int64_t n, int64_t grain,
                   int (*body)(void*, int64_t, int64_t, int32_t), void* context);
  [[noreturn]] void throw_failure() const;

  Runner* whole_ = this;
  const intptr_t* bases_;
  const Generator* draws_;
  int threads_;
  std::atomic<const Kernel*> culprit_ = nullptr;
  std::atomic<bool> has_cause_ = false;
  std::string cause_;
};

/// Between the scratch of two workers, lest a core prefetch lines that the next one is writing.
inline constexpr int64_t worker_gap_bytes = 4096;

class Launch {
 public:
  virtual ~Launch() = default;

  /// Leaves any failure in the runner.
  virtual void run(Runner& runner) const = 0;

  int64_t scratch_bytes = 0;
};

std::unique_ptr<Launch> compile_map(const Step& step, const Placement& place);
std::unique_ptr<Launch> compile_fold(const Step& step, const Placement& place);
std::unique_ptr<Launch> compile_task(const Step& step, const Placement& place);
std::unique_ptr<Launch> compile_tiles(const Step& step, const Placement& place);

/// The one of those that fits the step.
std::unique_ptr<Launch> compile(const Step& step, const Placement& place);

/// Runs a step that draws nothing, at once. `memory_of` gives the address of a buffer.
void run_now(const Step& step, const std::function<std::byte*(int)>& memory_of, Target target);

/// Gives a buffer memory of its own. It is cleared, so that what a kernel leaves unwritten does not
/// make equal results differ.
void give_zeros(Buffer& buffer);

}  // namespace opdock::detail
