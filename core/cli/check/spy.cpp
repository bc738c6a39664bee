#include "cli/check/spy.hpp"

#include <cstring>
#include <opdock/message.hpp>
#include <span>
#include <utility>

#include "cli/check/memory.hpp"
#include "cli/check/probes.hpp"

namespace opdock::cli {

/// Replaces some functions of the host's od_call while one `make` runs.
struct Spy::Hooks {
  using Values = std::vector<const od_value*>;

  static inline Spy* watching = nullptr;
  static inline Hooks* active = nullptr;

  Spy& spy;
  const od_call host;
  Values guards{};
  int results = 0;

  static int make(const void* state, od_call* call) {
    Hooks hooks{*watching, *call};
    Spy& spy = hooks.spy;
    active = &hooks;
    Values inputs(call->inputs.data, call->inputs.data + call->inputs.count);
    if (spy.meddling_.neighbours && !spy.habits.reads_inputs && !spy.op_.updates_inputs())
      for (const od_value*& input : inputs) input = copied(call, input);
    call->inputs.data = inputs.data();
    call->read = read;
    call->allocate = allocate;
    call->map = map;
    call->fold = fold;
    call->task = task;
    call->result = result;
    call->allocate_like = allocate_like;
    call->result_up_to = result_up_to;
    call->invoke = invoke;
    call->output_count = spy.outputs_wanted_;
    const int status = spy.make_(state, call);
    *call = hooks.host;
    active = nullptr;

    spy.latest.declined = status == OD_DECLINE;
    spy.latest.guards = hooks.guards.size();
    if (status == OD_DECLINE) return call->fail(call, "it declined the call", nullptr, 0);
    if (status != OD_OK) return status;
    for (const od_value* zones : hooks.guards)
      if (call->result(call, zones) != OD_OK) return OD_FAILED;
    return OD_OK;
  }

  static const od_value* copied(od_call* call, const od_value* value) {
    if (value == nullptr) return nullptr;
    static constinit int64_t widths[] = {1, 2, 4, 8};
    const auto copy = [](const void* width, const void* const* in, void* out, int64_t, int64_t n,
                         od_run*) {
      std::memmove(out, in[0], n * *static_cast<const int64_t*>(width));
      return int{OD_OK};
    };
    int64_t* width = std::ranges::find(widths, size_of(DType{value->dtype}));
    const od_map identity{sizeof(od_map), {0, 1, width, nullptr}, copy, nullptr};
    return active->host.map(call, &identity, {&value, 1}, value->dtype,
                            {value->shape, value->rank});
  }

  static bool all_present(od_values values) {
    return std::count(values.data, values.data + values.count, nullptr) == 0;
  }

  static const void* read(od_call* call, const od_value* value, int32_t dtype) {
    active->spy.habits.reads_inputs = true;
    return active->host.read(call, value, dtype);
  }

  static const od_value* allocate(od_call* call, int32_t dtype, od_ints shape) {
    const od_call& host = active->host;
    const od_value* plain = host.allocate(call, dtype, shape);
    const auto poison = active->spy.meddling_.poison;
    if (plain == nullptr || !poison) return plain;
    int64_t bytes = size_of(DType{dtype});
    for (const int64_t size : std::span(shape.data, shape.count)) bytes *= size;
    if (bytes == 0) return plain;

    const int64_t width = size_of(DType{dtype});
    const int64_t total = bytes + (2 * guard_bytes);
    const int64_t count = total / width;
    const od_value* whole = host.allocate(call, dtype, {&count, 1});
    const int64_t sizes[] = {2, guard_bytes};
    const int64_t steps[] = {guard_bytes + bytes, 1};
    const od_value every_byte{&total, &steps[1], 1, OD_UINT8};
    const od_value zones{sizes, steps, 2, OD_UINT8};
    if (host.copy(call, host.view(call, whole, 0, &every_byte),
                  host.constant(call, OD_UINT8, {}, &*poison)) != OD_OK)
      return nullptr;
    active->guards.push_back(host.view(call, whole, 0, &zones));
    return host.view(call, whole, guard_bytes / width, plain);
  }

  static const od_value* allocate_like(od_call* call, const od_value* model, int32_t dtype,
                                       od_ints shape) {
    const od_value* like = active->host.allocate_like(call, model, dtype, shape);
    if (like == nullptr || !active->spy.meddling_.poison) return like;
    return active->host.view(call, allocate(call, dtype, shape), 0, like);
  }

  static int invoke(od_call* call, const char* op, od_values inputs, const od_arguments* arguments,
                    od_values* results) {
    Spy& spy = active->spy;
    spy.habits.runs_tasks = true;  // The callee may, unseen.
    const std::vector<std::string>& uses = spy.op_.uses();
    const int status = active->host.invoke(call, op, inputs, arguments, results);
    if (status != OD_OK && op != nullptr && !detail::is_override(spy.op_) &&
        std::ranges::count(uses, op) + std::ranges::count(uses, "*") == 0)
      spy.latest.fault = fmt::format("invokes {0} without declaring it; add .uses(\"{0}\")", op);
    return status;
  }

  static int result_up_to(od_call* call, const od_value* value, int32_t axis,
                          const od_value* count) {
    return is_unwanted() ? OD_OK : active->host.result_up_to(call, value, axis, count);
  }

  /// The host must not drop the further outputs itself, since the guard zones come after them.
  static bool is_unwanted() {
    return ++active->results > active->spy.outputs_wanted_ && active->spy.outputs_wanted_ > 0;
  }

  static const od_value* map(od_call* call, const od_map* kernel, od_values inputs, int32_t dtype,
                             od_ints shape) {
    Spy& spy = active->spy;
    if (!spy.meddling_.probe_maps || !all_present(inputs))
      return active->host.map(call, kernel, inputs, dtype, shape);
    const od_map stand_in = probe(*kernel, inputs, dtype, spy.latest.fault);
    return active->host.map(call, &stand_in, inputs, dtype, shape);
  }

  static const od_value* fold(od_call* call, const od_fold* kernel, od_values inputs, int32_t dtype,
                              uint32_t axes) {
    active->spy.habits.folds = true;
    return active->host.fold(call, kernel, inputs, dtype, axes);
  }

  static int task(od_call* call, const od_task* kernel, od_values reads, od_values writes) {
    Spy& spy = active->spy;
    spy.habits.runs_tasks = true;
    if (!spy.meddling_.probe_tasks || !all_present(reads) || !all_present(writes))
      return active->host.task(call, kernel, reads, writes);
    const od_task stand_in = probe(*kernel, reads, writes, spy.latest.fault);
    return active->host.task(call, &stand_in, reads, writes);
  }

  static int result(od_call* call, const od_value* value) {
    if (is_unwanted()) return OD_OK;
    const bool copy = active->spy.meddling_.neighbours && !active->spy.op_.updates_inputs();
    return active->host.result(call, copy ? copied(call, value) : value);
  }
};

Spy::Spy(const OpClass& op) : op_(op), make_(std::exchange(detail::factory_of(op), Hooks::make)) {
  Hooks::watching = this;
}

Spy::~Spy() { detail::factory_of(op_) = make_; }

PreparedOp Spy::prepare(const std::vector<Tensor>& inputs, Args args, const Meddling& meddling) {
  latest = {};
  meddling_ = meddling;
  outputs_wanted_ = std::exchange(args.outputs, 0);
  return op_.prepare(inputs, args);
}

}  // namespace opdock::cli
