#include "engine/launch.hpp"

#include <opdock/runtime.hpp>

#include "base/threads.hpp"
#include "registry/boundary.hpp"
#include "tensor/memory.hpp"

namespace opdock::detail {

Target Target::current(int threads) {
  const int usual = opdock::threads();  // A bad OPDOCK_THREADS must fail here, not in mid-run.
  return {opdock::isa(), threads == 0 ? usual : checked_threads(threads)};
}

int Runner::record(od_run* run, const char* message, const od_detail* details, int32_t count) {
  Runner& runner = *static_cast<Runner*>(run)->whole_;
  if (!runner.has_cause_.exchange(true)) runner.cause_ = format_message(message, details, count);
  return OD_FAILED;
}

int Runner::split(od_run* run, int64_t n, int64_t grain,
                  int (*body)(void*, int64_t, int64_t, int32_t), void* context) {
  if (n <= 0) return OD_OK;
  const int64_t parts = n / std::max<int64_t>(grain, 1);
  const int64_t workers = std::min<int64_t>(parts, static_cast<Runner*>(run)->threads_);
  std::atomic<int> status = OD_OK;
  in_parallel(static_cast<int>(workers), n, [&](int64_t begin, int64_t end, int worker) {
    if (call_plugin(*run, [&] { return body(context, begin, end, worker); }) != OD_OK)
      status = OD_FAILED;
  });
  return status;
}

void Runner::throw_failure() const {
  culprit_.load()->origin->fail(has_cause_ ? cause_ : "its kernel failed and gave no reason",
                                OpFailure::Source::kernel);
}

std::unique_ptr<Launch> compile(const Step& step, const Placement& place) {
  return step.kind == Step::Kind::map    ? compile_map(step, place)
         : step.kind == Step::Kind::fold ? compile_fold(step, place)
         : step.kind == Step::Kind::task ? compile_task(step, place)
                                         : compile_tiles(step, place);
}

void run_now(const Step& step, const std::function<std::byte*(int)>& memory_of, Target target) {
  // Most often this converts one number, which is not worth a launch.
  if (step.kind == Step::Kind::map && step.chain.size() == 1 && step.writes[0].size() == 1) {
    const auto address = [&](const View& view) { return memory_of(view.buffer) + view.offset; };
    const auto& kernel = step.chain[0].kernel;
    const SlotList& sources = step.chain[0].sources;
    const void* in[OD_MAX_OPERANDS] = {};
    for (size_t k = 0; k < sources.size(); ++k) in[k] = address(step.reads[sources[k]]);
    Runner runner(nullptr, nullptr, nullptr, 1);
    runner.succeeded(
        kernel->map.map(kernel->state.get(), in, address(step.writes[0]), 0, 1, &runner), *kernel);
    return runner.throw_if_failed();
  }
  Step placed = step;
  Few<Address, 8> buffers;
  for (auto* views : {&placed.reads, &placed.writes})
    for (View& view : *views) {
      buffers.push_back({0, reinterpret_cast<intptr_t>(memory_of(view.buffer))});
      view.buffer = static_cast<int>(buffers.size()) - 1;
    }
  const std::unique_ptr<Launch> launch =
      compile(placed, {target, {buffers.data(), buffers.size()}});
  const auto scratch = allocate_bytes(launch->scratch_bytes);
  const intptr_t no_base = 0;
  Runner runner(&no_base, scratch.get(), nullptr, target.threads);
  launch->run(runner);
  runner.throw_if_failed();
}

void give_zeros(Buffer& buffer) {
  std::shared_ptr<std::byte> memory = allocate_bytes(buffer.extent.high);
  std::memset(buffer.data = memory.get(), 0, buffer.extent.high);
  buffer.owner = std::move(memory);
}

}  // namespace opdock::detail
