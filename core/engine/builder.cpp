// Adding whole ops to a builder, and finishing it.
#include "engine/builder.hpp"

#include <algorithm>
#include <opdock/message.hpp>

#include "engine/host_call.hpp"
#include "engine/rewrites.hpp"
#include "registry/callees.hpp"
#include "tensor/memory.hpp"

namespace opdock::detail {
namespace {

constexpr size_t most_call_depth = 32;

/// The op's inputs by position, with null for each that is absent.
std::vector<const View*> spread(const std::vector<View>& present, const Shape& absent) {
  std::vector<bool> is_absent(present.size() + absent.size());
  for (const int64_t position : absent) {
    ensure(position >= 0 && position < std::ssize(is_absent) && !is_absent[position],
           "with {} inputs given, those left out cannot be {}", present.size(), absent);
    is_absent[position] = true;
  }
  std::vector<const View*> inputs(is_absent.size());
  for (size_t position = 0, next = 0; position < inputs.size(); ++position)
    if (!is_absent[position]) inputs[position] = &present[next++];
  return inputs;
}

/// Names the op of a result that is over the limit by itself.
void check_results(const Work& work, int64_t most_bytes) {
  for (const Step& step : work.steps)
    for (const View& write : step.writes) try {
        check_memory(work.buffers[write.buffer].extent.high, most_bytes);
      } catch (const Error& error) {
        if (step.origins.empty()) throw;
        step.origins.back()->fail(error.what());
      }
}

}  // namespace

Builder::Builder(BuildOptions options)
    : options_(options),
      precomputer_(
          work_, {options.target, options.pool, options.is_plan, options.most_precomputed_bytes}) {}

std::optional<std::vector<Output>> Builder::attempt(const std::shared_ptr<const Origin>& origin,
                                                    const Request& request) {
  const OpenCall open{origin, work_.steps.size(), work_.buffers.size()};
  const size_t first_draw = interface_.draws.size();
  const int64_t earlier_copied_bytes = copied_bytes_;
  const int64_t earlier_factory_bytes = factory_bytes_;
  const auto close = [&](bool keeps_work) {
    calls_.pop_back();
    factory_bytes_ = earlier_factory_bytes;
    if (keeps_work) return;
    copied_bytes_ = earlier_copied_bytes;
    work_.steps.resize(open.first_step);
    work_.buffers.resize(open.first_buffer);
    interface_.draws.resize(first_draw);
  };
  calls_.push_back(open);
  std::optional<std::vector<Output>> results;
  try {
    results = HostCall(*this, origin, request).make();
  } catch (...) {
    close(false);
    throw;
  }
  close(results.has_value());
  return results;
}

/// Offers a call to an op, and then to each beneath it, until one takes it.
std::vector<Output> Builder::call(std::shared_ptr<const Binding> op, const Request& request,
                                  const std::string& node) {
  if (!request.inputs.empty() && request.inputs.back() == nullptr) {
    Request shorter = request;
    while (!shorter.inputs.empty() && shorter.inputs.back() == nullptr) shorter.inputs.pop_back();
    return call(std::move(op), shorter, node);
  }
  ensure(request.args.outputs >= 0, "{} outputs cannot be wanted", request.args.outputs);
  const auto absent = std::ranges::find(request.inputs, nullptr);
  for (;; op = op->beneath) {
    const auto origin = std::make_shared<Origin>(op, node);
    if (!calls_.empty()) origin->caller = calls_.back().origin;
    origin->inputs.reserve(request.inputs.size());
    for (const View* input : request.inputs)
      origin->inputs.push_back(
          input != nullptr ? std::optional(std::pair(input->dtype, input->shape)) : std::nullopt);
    for (const OpenCall& open : calls_)
      if (open.origin->op->op == op->op)
        origin->fail("it invokes itself, and ops may not form a cycle");
    if (absent != request.inputs.end() && !op->op->has(OD_OPTIONAL_INPUTS)) {
      if (op->beneath) continue;
      origin->fail(message_of("input {} is left out, which it does not allow",
                              absent - request.inputs.begin()));
    }
    if (auto results = attempt(origin, request)) return *std::move(results);
    if (!op->beneath) origin->fail("it declined the call, and there is no op beneath it");
  }
}

/// Runs the factory of an op that no other has invoked.
std::vector<Output> Builder::describe(const LikeCalls::Call& given, const OpClass& op,
                                      const std::string& node) {
  const size_t first_step = work_.steps.size();
  const size_t first_buffer = work_.buffers.size();
  const auto& [binding, inputs, args, types] = given;
  read_buffers_.clear();
  Request request{args, spread(inputs, args.absent_inputs)};
  if (args.scalar)
    request.scalar =
        constant(std::visit([](auto number) { return Tensor::scalar(number); }, *args.scalar));
  for (const auto& [label, value] : args.attributes)
    if (const auto* tensor = std::get_if<Tensor>(&value))
      request.tensors.emplace(label, constant(*tensor));
  callees_ = binding.callees.get();
  std::vector<Output> results = call(Access::binding(op), request, node);

  for (size_t k = 0; k < std::min(types.size(), results.size()); ++k) {
    if (!types[k] || *types[k] == results[k].view.dtype) continue;
    // The cast counts as the op's work.
    calls_.push_back(
        {std::make_shared<Origin>(Access::binding(op), node), first_step, first_buffer});
    results[k].view = convert(results[k].view, *types[k], false);
    calls_.pop_back();
  }
  if (options_.pool != nullptr)
    like_calls_.note(given, first_step, first_buffer, read_buffers_, results);
  return results;
}

std::vector<Output> Builder::add(const OpClass& op, const std::vector<View>& inputs,
                                 const Args& args, const std::string& node,
                                 const OutputTypes& types) {
  const size_t first_step = work_.steps.size();
  const size_t first_buffer = work_.buffers.size();
  const LikeCalls::Call whole{*Access::binding(op), inputs, args, types};
  std::optional<std::vector<Output>> repeated = like_calls_.repeat(whole, node);
  std::vector<Output> results = repeated ? *std::move(repeated) : describe(whole, op, node);
  precomputer_.take(first_step, first_buffer, results, node, options_.most_bytes - copied_bytes_);
  for (auto& [result, cut] : results)
    if (const std::optional<Tensor> count = cut ? known(cut->count) : std::nullopt) {
      const Tensor like = Tensor::zeros(result.dtype, {}).broadcast(result.shape);
      result = view(result, 0, result.dtype, std::exchange(cut, {})->apply(like, *count).shape(),
                    result.strides);
    }
  return results;
}

std::shared_ptr<const Binding> Builder::callee(std::string_view name) const {
  ensure(calls_.size() < most_call_depth, "ops invoke each other deeper than the limit of {}",
         most_call_depth);
  return Callees::resolve(callees_, *calls_.back().origin->op, name);
}

std::vector<View> Builder::invoke(const std::shared_ptr<const Binding>& op,
                                  const Request& request) {
  std::vector<Output> results = call(op, request, {});
  // The caller needs shapes now, so outputs whose sizes depend on elements are computed now.
  std::vector<View> open;
  for (const auto& [result, cut] : results)
    if (cut) open.insert(open.end(), {result, cut->count});
  const std::vector<Tensor> computed = evaluate(open);
  std::vector<View> views;
  views.reserve(results.size());
  for (auto next = computed.begin(); auto& [result, cut] : results) {
    if (cut) {
      const Tensor part = cut->apply(next[0], next[1]).contiguous();
      result = constant(part.dtype(), part.shape(), part.data());
      next += 2;
    }
    views.push_back(std::move(result));
  }
  return views;
}

Program Builder::finish(const std::vector<Export>& exports) {
  std::vector<Program::Result> results;
  const auto give = [&](const View& view, bool dense) {
    precomputer_.keep(view.buffer, options_.most_bytes - copied_bytes_);
    View source = view;
    const Buffer& given = work_.buffers[view.buffer];
    if (dense && !(given.kind == Buffer::Kind::temporary && covers(view, given) &&
                   is_row_major(view.shape, view.strides)))
      copy(source = allocate(view.dtype, view.shape), view);
    Buffer& buffer = work_.buffers[source.buffer];
    if (buffer.kind == Buffer::Kind::temporary) {
      buffer.kind = Buffer::Kind::output;
      buffer.index = static_cast<int>(interface_.outputs.size());
      const Dims shape = dense ? view.shape : Dims{buffer.extent.high};
      interface_.outputs.push_back(
          {dense ? view.dtype : DType::uint8, shape, row_major_strides(shape), buffer.extent});
    }
    results.push_back({std::move(source), buffer, dense});
  };
  for (const auto& [output, dense] : exports) give(output.view, dense && !output.cut);
  for (size_t k = 0; k < exports.size(); ++k)
    if (const std::optional<Cut>& cut = exports[k].output.cut) {
      results[k].cut = cut;
      results[k].count = results.size();
      give(cut->count, false);
    }
  drop_unused(work_);
  if (work_.steps.size() > 1) {
    absorb_algebra(work_, options_.pool);
    fuse_maps(work_);
    find_formulas(work_);
    absorb_activations(work_);
    tile_steps(work_, options_.target.threads);
    std::erase_if(work_.steps, [](const Step& step) { return step.kind == Step::Kind::none; });
  }
  check_results(work_, options_.most_bytes);
  Program program(work_, std::move(interface_), std::move(results), options_.target);
  check_memory(constant_bytes() + program.workspace_bytes(), options_.most_bytes);
  return program;
}

}  // namespace opdock::detail
