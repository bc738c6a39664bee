#include "engine/program.hpp"

#include <chrono>

#include "base/step_check.hpp"
#include "engine/arena.hpp"
#include "engine/draws.hpp"
#include "tensor/memory.hpp"

namespace opdock::detail {
namespace {

constexpr int64_t stack_workspace_bytes = 16 << 10;

// The base addresses of a run: none for constants, the arena, then the inputs and the outputs.
constexpr int arena_base = 1;
constexpr int first_port_base = 2;

}  // namespace

Program::Program(const Work& work, Interface interface, std::vector<Result> results, Target target)
    : interface_(std::move(interface)), results_(std::move(results)), target_(target) {
  const Arena arena = plan_arena(work);
  const int first_output_base = first_port_base + static_cast<int>(inputs().size());
  std::vector<Address> addresses(work.buffers.size());
  const Placement place{target, addresses};
  for (size_t i = 0; i < work.buffers.size(); ++i) {
    const Buffer& buffer = work.buffers[i];
    switch (buffer.kind) {
      using enum Buffer::Kind;
      case constant: addresses[i] = {0, reinterpret_cast<intptr_t>(buffer.data)}; break;
      case temporary: addresses[i] = {arena_base, arena.offsets[i]}; break;
      case input: addresses[i] = {first_port_base + buffer.index, 0}; break;
      case output: addresses[i] = {first_output_base + buffer.index, 0}; break;
    }
  }
  int64_t scratch_bytes = 0;
  stages_.reserve(work.steps.size());
  for (const Step& step : work.steps) {
    stages_.push_back({compile(step, place), step.origins});
    scratch_bytes = std::max(scratch_bytes, stages_.back().launch->scratch_bytes);
    for (const View& read : step.reads)
      if (const Buffer& buffer = work.buffers[read.buffer]; buffer.owner) {
        constants_.push_back(buffer.owner);
        constant_bytes_ += buffer.extent.high - buffer.extent.low;
      }
  }
  if (work.steps.size() == 1 && work.steps[0].kind == Step::Kind::map) {
    const View& write = work.steps[0].writes[0];
    for (Port& port : interface_.inputs) port.may_be_output = true;
    for (const View& read : work.steps[0].reads)
      if (const Buffer& buffer = work.buffers[read.buffer]; buffer.kind == Buffer::Kind::input)
        interface_.inputs[buffer.index].may_be_output &=
            read.offset == 0 && read.strides == write.strides && read.dtype == write.dtype &&
            !work.steps[0].chain.empty();
  }
  draws_offset_ = (first_output_base + std::ssize(outputs())) * int64_t{sizeof(intptr_t)};
  scratch_offset_ = round_up(
      draws_offset_ + std::ssize(interface_.draws) * int64_t{sizeof(Generator)}, alignment);
  arena_offset_ = scratch_offset_ + round_up(scratch_bytes, alignment);
  workspace_bytes_ = arena_offset_ + arena.bytes;
  if (workspace_bytes_ > stack_workspace_bytes) workspaces_ = std::make_shared<Workspaces>();
}

void Program::share_workspaces(const Program& other) {
  if (workspaces_ && other.workspaces_) workspaces_ = other.workspaces_;
}

void Program::reserve() const {
  if (workspaces_) Workspaces::Lease(*workspaces_).at_least(workspace_bytes_);
}

[[gnu::always_inline]] inline void Program::execute(std::byte* workspace, Tensors inputs,
                                                    Tensors outputs, Generator* generator,
                                                    const StepObserver* observer) const {
  auto* bases = reinterpret_cast<intptr_t*>(workspace);
  bases[0] = 0;
  bases[arena_base] = reinterpret_cast<intptr_t>(workspace + arena_offset_);
  intptr_t* port = bases + first_port_base;
  for (size_t i = 0; i < inputs.size(); ++i) *port++ = reinterpret_cast<intptr_t>(inputs[i].data());
  for (size_t i = 0; i < outputs.size(); ++i)
    *port++ = reinterpret_cast<intptr_t>(outputs[i].data());
  auto* draws = reinterpret_cast<Generator*>(workspace + draws_offset_);
  if (!interface_.draws.empty()) take_draws(interface_.draws, generator, draws);

  Runner runner(bases, workspace + scratch_offset_, draws, target_.threads);
  for (const Stage& stage : stages_) {
    if (&stage != stages_.data()) run_step_check();
    using Clock = std::chrono::steady_clock;
    const Clock::time_point start = observer != nullptr ? Clock::now() : Clock::time_point{};
    stage.launch->run(runner);
    runner.throw_if_failed();
    if (observer != nullptr) [[unlikely]]
      (*observer)(stage.origins, std::chrono::duration<double>(Clock::now() - start).count());
  }
}

void Program::run(Tensors inputs, Tensors outputs, Generator* generator) const {
  if (workspaces_)
    return run_in(Workspaces::Lease(*workspaces_).at_least(workspace_bytes_), inputs, outputs,
                  generator, nullptr);
  alignas(alignment) std::byte workspace[stack_workspace_bytes];
  execute(workspace, inputs, outputs, generator, nullptr);
}

[[gnu::noinline]] void Program::run_in(std::byte* workspace, Tensors inputs, Tensors outputs,
                                       Generator* generator, const StepObserver* observer) const {
  execute(workspace, inputs, outputs, generator, observer);
}

Tensor Program::result(size_t index, Tensors inputs, Tensors outputs) const {
  const auto& [view, buffer, dense, cut, count] = results_[index];
  Tensor whole;
  if (buffer.kind == Buffer::Kind::constant) {
    whole = tensor_over(view, buffer.data, buffer.owner);
  } else {
    const Tensor& base = (buffer.kind == Buffer::Kind::input ? inputs : outputs)[buffer.index];
    if (dense) return base;
    whole = tensor_over(view, static_cast<std::byte*>(base.data()), TensorAccess::owner(base));
  }
  return cut ? cut->apply(whole, result(count, inputs, outputs)) : whole;
}

}  // namespace opdock::detail
