#include "engine/recent_calls.hpp"

#include <algorithm>
#include <list>
#include <mutex>

#include "engine/same_args.hpp"

namespace opdock::detail {
namespace {

constexpr int64_t calls_for_each_op = 4;

/// So that an idle op holds little memory.
bool is_worth_keeping(const Prepared& call) {
  constexpr int64_t most_bytes = 64 << 10;
  const Program& program = call.program();
  int64_t bytes = program.workspace_bytes() + program.constant_bytes();
  for (const Port& port : program.inputs())
    if (port.is_inspected) bytes += size_of_shape(port.shape) * size_of(port.dtype);
  const auto is_tensor = [](auto& attribute) {
    return std::holds_alternative<Tensor>(attribute.second);
  };
  return bytes <= most_bytes && std::ranges::none_of(call.args().attributes, is_tensor);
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
  for (auto next = bucket.calls.begin(); next != bucket.calls.end();)
    if (const auto kept = next++; kept->op == &op && count-- <= 0)
      dropped.splice(dropped.end(), bucket.calls, kept);
}

[[gnu::noinline]] std::shared_ptr<const Prepared> prepare_and_keep(const Binding& op,
                                                                   Tensors inputs,
                                                                   const Args& args) {
  // A kept call must not own its op, or the op would never end.
  const std::shared_ptr<const Binding> unowned(std::shared_ptr<void>(), &op);
  auto call = std::make_shared<const Prepared>(Access::wrap<OpClass>(unowned), inputs, args);
  if (args.fixed_weights || !is_worth_keeping(*call)) return call;
  op.on_release = [](const Binding& ended) { trim(ended, 0); };
  trim(op, calls_for_each_op - 1);
  Bucket& bucket = bucket_of(op);
  const std::scoped_lock lock(bucket.mutex);
  bucket.calls.push_front({&op, call});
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
