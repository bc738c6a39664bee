#include "engine/recent_calls.hpp"

#include <algorithm>
#include <list>
#include <mutex>

#include "engine/same_args.hpp"

namespace opdock::detail {
namespace {

/// How many calls an op keeps. Beyond the first few, they must fit in `most_slow_bytes` together.
constexpr int64_t few_calls = 4;
constexpr int64_t most_slow_calls = 256;
constexpr int64_t most_slow_bytes = 256 << 20;

/// What a call holds besides its workspace.
int64_t held_bytes(const Program& program) {
  int64_t bytes = program.constant_bytes();
  for (const Port& port : program.inputs())
    if (port.is_inspected) bytes += size_of_shape(port.shape) * size_of(port.dtype);
  return bytes;
}

bool is_worth_keeping(const Binding& op, const Prepared& call) {
  constexpr int64_t most_bytes = 64 << 10;  // So that an idle op holds little memory.
  const auto is_tensor = [](auto& attribute) {
    return std::holds_alternative<Tensor>(attribute.second);
  };
  return !call.args().fixed_weights && std::ranges::none_of(call.args().attributes, is_tensor) &&
         (op.op->has(OD_SLOW_FACTORY) ||
          call.program().workspace_bytes() + held_bytes(call.program()) <= most_bytes);
}

struct Kept {
  const Binding* op;
  std::shared_ptr<const Prepared> call;
};

/// The calls of the ops whose addresses hash alike, newest first. A call is always destroyed after
/// the lock is released, since that runs plugin code.
struct Bucket {
  Mutex mutex;
  std::list<Kept> calls;
};

Bucket& bucket_of(const Binding& op) {
  constexpr size_t count = 251;
  static auto* const buckets = new Bucket[count];  // Static destructors may still run ops.
  return buckets[reinterpret_cast<uintptr_t>(&op) % count];
}

/// Drops all but the newest `count` calls of an op.
void trim(const Binding& op, int64_t count) {
  Bucket& bucket = bucket_of(op);
  std::list<Kept> dropped;
  const std::scoped_lock lock(bucket.mutex);
  int64_t seen = 0;
  int64_t bytes = 0;
  for (auto next = bucket.calls.begin(); next != bucket.calls.end();) {
    const auto kept = next++;
    if (kept->op != &op) continue;
    bytes += held_bytes(kept->call->program());
    ++seen;
    if (seen > count || (seen > few_calls && bytes > most_slow_bytes))
      dropped.splice(dropped.end(), bucket.calls, kept);
  }
}

[[gnu::noinline]] std::shared_ptr<const Prepared> prepare_and_keep(const Binding& op,
                                                                   Tensors inputs,
                                                                   const Args& args) {
  // A kept call must not own its op, or the op would never end.
  const std::shared_ptr<const Binding> unowned(std::shared_ptr<void>(), &op);
  auto call = std::make_shared<Prepared>(Access::wrap<OpClass>(unowned), inputs, args);
  if (!is_worth_keeping(op, *call)) return call;
  op.on_release = [](const Binding& ended) { trim(ended, 0); };
  Bucket& bucket = bucket_of(op);
  {
    const std::scoped_lock lock(bucket.mutex);
    for (const auto& [owner, earlier] : bucket.calls)
      if (owner == &op) call->program().share_workspaces(earlier->program());
    bucket.calls.push_front({&op, call});
  }
  trim(op, op.op->has(OD_SLOW_FACTORY) ? most_slow_calls : few_calls);
  return call;
}

}  // namespace

std::shared_ptr<const Prepared> recent_call(const OpClass& op, Tensors inputs, const Args& args) {
  const Binding& binding = *Access::binding(op);
  const Target target = Target::current(args.threads);
  Bucket& bucket = bucket_of(binding);
  if (const std::scoped_lock lock(bucket.mutex); true)
    for (const auto& [owner, call] : bucket.calls)
      if (owner == &binding && call->program().target() == target && call->suits(inputs) &&
          same_args(call->args(), args))
        return call;
  return prepare_and_keep(binding, inputs, args);
}

}  // namespace opdock::detail
