#include "engine/prepared.hpp"

#include <cstring>
#include <opdock/message.hpp>

#include "engine/builder.hpp"

namespace opdock::detail {
namespace {

bool is_fixed(const OpClass& op, const Args& args, size_t input) {
  return args.fixed_weights && input < 32 && (Access::binding(op)->op->weights >> input & 1) != 0;
}

Program build(const OpClass& op, Tensors inputs, const Args& args) {
  Builder builder({.target = Target::current(args.threads)});
  std::vector<View> views;
  views.reserve(inputs.size());
  for (size_t i = 0; i < inputs.size(); ++i) {
    views.push_back(builder.input(inputs[i]));
    if (is_fixed(op, args, i)) views.back() = builder.constant(inputs[i]);
  }
  std::vector<Export> exports;
  for (View& result : builder.add(op, views, args)) exports.push_back({std::move(result)});
  return builder.finish(exports);
}

bool same_elements(const Tensor& dense, const Tensor& other) {
  return dense.size() == 0 || std::memcmp(dense.data(), other.contiguous().data(),
                                          dense.size() * size_of(dense.dtype())) == 0;
}

}  // namespace

Prepared::Prepared(OpClass op, Tensors inputs, const Args& args)
    : op_(std::move(op)), args_(args), program_(build(op_, inputs, args)) {
  for (size_t i = 0; i < inputs.size(); ++i) {
    const Port& port = program_.inputs()[i];
    if (is_fixed(op_, args, i)) fixed_.emplace_back(i, inputs[i]);
    if (port.is_inspected) inspected_.emplace_back(i, inputs[i].clone());
    if (port.is_updated) updated_.push_back(i);
  }
}

std::vector<Tensor> Prepared::allocate_outputs() const {
  std::vector<Tensor> outputs;
  outputs.reserve(program_.outputs().size());
  try {
    for (const Port& port : program_.outputs())
      outputs.push_back(Tensor::empty(port.dtype, port.shape));
  } catch (const Error& error) {
    fail(error.what());
  }
  return outputs;
}

std::vector<Tensor> Prepared::run_fresh(Tensors inputs) const {
  std::vector<Tensor> outputs = allocate_outputs();
  launch(inputs, outputs);
  if (outputs.empty())
    for (const size_t index : updated_) outputs.push_back(inputs[index]);
  return outputs;
}

void Prepared::run(Tensors inputs, Tensors outputs) const {
  suits(inputs) ? run_with(inputs, outputs) : run_anew(inputs, outputs);
}

void Prepared::run_anew(Tensors inputs, Tensors outputs) const {
  check_like(program_.inputs(), inputs, "input");
  Prepared(op_, inputs, args_).run_with(inputs, outputs);
}

void Prepared::run_with(Tensors inputs, Tensors outputs) const {
  if (can_write(inputs, outputs)) [[likely]]
    return launch(inputs, outputs);
  run_and_copy(inputs, outputs);
}

void Prepared::run_and_copy(Tensors inputs, Tensors outputs) const {
  check_like(program_.outputs(), outputs, "output");
  for (size_t i = 0; i < outputs.size(); ++i)
    if (!outputs[i].is_writable()) fail(fmt::format("output {} is read-only", i));
  const std::vector<Tensor> results = run_fresh(inputs);
  for (size_t i = 0; i < outputs.size(); ++i) outputs[i].copy_from(results[i]);
}

void Prepared::fail(std::string_view cause) const {
  Origin origin{Access::binding(op_), {}, {}};
  for (const Port& port : program_.inputs()) origin.inputs.emplace_back(port.dtype, port.shape);
  origin.fail(cause);
}

void Prepared::check_like(const std::vector<Port>& ports, Tensors given,
                          std::string_view kind) const {
  if (given.size() != ports.size())
    fail(fmt::format("it is prepared for {} {}s, but got {}", ports.size(), kind, given.size()));
  for (size_t i = 0; i < ports.size(); ++i)
    if (given[i].dtype() != ports[i].dtype || given[i].shape() != ports[i].shape)
      fail(fmt::format("{} {} must be {}, but is {}", kind, i,
                       to_text(ports[i].dtype, ports[i].shape),
                       to_text(given[i].dtype(), given[i].shape())));
}

bool Prepared::suits(Tensors inputs) const {
  const std::vector<Port>& ports = program_.inputs();
  if (inputs.size() != ports.size()) return false;
  for (size_t i = 0; i < inputs.size(); ++i)
    if (!ports[i].fits(inputs[i])) return false;
  return (fixed_.empty() && inspected_.empty()) || has_same_contents(inputs);
}

bool Prepared::has_same_contents(Tensors inputs) const {
  for (const auto& [index, weights] : fixed_)
    if (inputs[index].data() != weights.data()) return false;
  for (const auto& [index, elements] : inspected_)
    if (!same_elements(elements, inputs[index])) return false;
  return true;
}

/// True if the program may write straight into the outputs.
[[gnu::always_inline]] inline bool Prepared::can_write(Tensors inputs, Tensors outputs) const {
  if (outputs.size() != program_.outputs().size()) return false;
  for (size_t k = 0; k < outputs.size(); ++k) {
    const Port& output = program_.outputs()[k];
    if (!output.fits(outputs[k]) || !outputs[k].is_writable()) return false;
    for (size_t i = 0; i < inputs.size(); ++i) {
      const Port& input = program_.inputs()[i];
      const intptr_t gap = reinterpret_cast<intptr_t>(outputs[k].data()) -
                           reinterpret_cast<intptr_t>(inputs[i].data());
      const bool overlaps = gap < input.extent.high && input.extent.low < gap + output.extent.high;
      if (overlaps && !(gap == 0 && input.may_be_output)) return false;
    }
  }
  return true;
}

[[gnu::always_inline]] inline void Prepared::launch(Tensors inputs, Tensors outputs) const {
  if (updated_.empty() && !args_.seed) [[likely]]
    return program_.run(inputs, outputs, args_.generator);
  launch_with_state(inputs, outputs);
}

void Prepared::launch_with_state(Tensors inputs, Tensors outputs) const {
  for (const size_t index : updated_)
    if (!inputs[index].is_writable())
      fail(fmt::format("it updates input {}, which is read-only", index));
  Generator seeded = Generator::seeded(args_.seed.value_or(0));
  program_.run(inputs, outputs,
               args_.generator == nullptr && args_.seed ? &seeded : args_.generator);
}

}  // namespace opdock::detail
