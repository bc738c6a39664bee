// Adding whole ops to a builder, and finishing it.
#include "engine/builder.hpp"

#include <opdock/message.hpp>

#include "engine/rewrites.hpp"

namespace opdock::detail {

std::optional<std::vector<View>> Builder::attempt(const std::shared_ptr<const Binding>& op,
                                                  const std::vector<View>& inputs, const Args& args,
                                                  const std::string& node,
                                                  const OutputTypes& types) {
  Origin origin{op, node, {}};
  origin.inputs.reserve(inputs.size());
  for (const View& input : inputs) origin.inputs.emplace_back(input.dtype, input.shape);
  origin_ = std::make_shared<Origin>(std::move(origin));
  first_own_buffer_ = work_.buffers.size();
  const size_t first_step = work_.steps.size();
  const size_t first_draw = interface_.draws.size();
  const int64_t earlier_constant_bytes = constant_bytes_;
  const auto undo = [&] {
    constant_bytes_ = earlier_constant_bytes;
    factory_bytes_ = 0;
    work_.steps.resize(first_step);
    work_.buffers.resize(first_own_buffer_);
    interface_.draws.resize(first_draw);
  };
  std::optional<std::vector<View>> results;
  try {
    results = run_factory(*this, origin_, inputs, args);
  } catch (const NeedsElements&) {
    undo();
    throw;
  }
  if (!results) {
    undo();
    return results;
  }
  factory_bytes_ = 0;
  for (size_t k = 0; k < std::min(types.size(), results->size()); ++k)
    if (types[k]) (*results)[k] = convert((*results)[k], *types[k], false);
  constant_bytes_ += fold_constants(work_, first_step, first_own_buffer_, *results,
                                    {options_.target, options_.pool, options_.is_plan,
                                     spare_bytes(), options_.most_folded_bytes});
  for (size_t i = first_step; i < work_.steps.size(); ++i)
    for (const View& read : work_.steps[i].reads) work_.buffers[read.buffer].is_disposable = false;
  return results;
}

std::vector<View> Builder::add(const OpClass& op, const std::vector<View>& inputs, const Args& args,
                               const std::string& node, const OutputTypes& types) {
  for (auto binding = Access::binding(op); binding; binding = binding->beneath)
    if (auto results = attempt(binding, inputs, args, node, types)) return *std::move(results);
  origin_->fail("it declined the call, and there is no op beneath it");
}

void Builder::release(int index) {
  Buffer& buffer = work_.buffers[index];
  if (!std::exchange(buffer.is_disposable, false)) return;
  buffer.owner = nullptr;
  constant_bytes_ -= buffer.extent.high;
}

Program Builder::finish(const std::vector<Export>& exports) {
  origin_ = nullptr;
  first_own_buffer_ = 0;
  std::vector<Program::Result> results;
  results.reserve(exports.size());
  for (const auto& [view, dense] : exports) {
    View source = view;
    const Buffer& given = work_.buffers[view.buffer];
    if (dense && !(given.kind == Buffer::Kind::temporary && covers(view, given) &&
                   is_row_major(view.shape, view.strides)))
      copy(source = allocate(view.dtype, view.shape), view);
    Buffer& buffer = work_.buffers[source.buffer];
    if (buffer.kind == Buffer::Kind::temporary) {
      buffer.kind = Buffer::Kind::output;
      buffer.index = static_cast<int>(interface_.outputs.size());
      const Shape shape = dense ? view.shape : Shape{buffer.extent.high};
      interface_.outputs.push_back(
          {dense ? view.dtype : DType::uint8, shape, row_major_strides(shape), buffer.extent});
    }
    results.push_back({std::move(source), buffer, dense});
  }
  if (work_.steps.size() > 1) {
    drop_unused(work_);
    absorb_algebra(work_);
    fuse_maps(work_);
    absorb_activations(work_);
    std::erase_if(work_.steps, [](const Step& step) { return step.kind == Step::Kind::none; });
  }
  Program program(work_, std::move(interface_), std::move(results), options_.target);
  check_memory(constant_bytes_ + program.workspace_bytes(), options_.most_bytes);
  return program;
}

}  // namespace opdock::detail
