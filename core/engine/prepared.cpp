#include "engine/prepared.hpp"

#include <cstring>
#include <opdock/message.hpp>

namespace opdock::detail {
namespace {

std::vector<Port> ports_like(const std::vector<Tensor>& tensors) {
  std::vector<Port> ports(tensors.size());
  for (size_t i = 0; i < tensors.size(); ++i)
    ports[i] = {tensors[i].dtype(), tensors[i].shape(), {}, {}};
  return ports;
}

bool same_elements(const Tensor& dense, const Tensor& other) {
  return dense.size() == 0 || std::memcmp(dense.data(), other.contiguous().data(),
                                          dense.size() * size_of(dense.dtype())) == 0;
}

}  // namespace

void Prepared::learn_sizes(Tensors inputs) {
  if (cuts_ == 0) return;
  const std::vector<Tensor> buffers = allocate(program_.outputs());
  Generator unspent =
      args_.generator != nullptr ? *args_.generator : Generator::seeded(args_.seed.value_or(0));
  program_.run(inputs, buffers, &unspent);
  learned_outputs_ = ports_like(cut_results(inputs, buffers));
}

std::vector<Tensor> Prepared::cut_results(Tensors inputs, Tensors buffers) const {
  std::vector<Tensor> outputs(program_.results().size() - cuts_);
  for (size_t k = 0; k < outputs.size(); ++k) {
    outputs[k] = program_.result(k, inputs, buffers);
    if (!program_.is_dense(k)) outputs[k] = outputs[k].clone();
  }
  return outputs;
}

std::vector<Tensor> Prepared::allocate_outputs() const {
  return allocate(cuts_ > 0 ? learned_outputs_ : program_.outputs());
}

std::vector<Tensor> Prepared::allocate(const std::vector<Port>& ports) const {
  std::vector<Tensor> outputs;
  outputs.reserve(ports.size());
  try {
    for (const Port& port : ports) outputs.push_back(Tensor::empty(port.dtype, port.shape));
  } catch (const Error& error) {
    fail(error.what());
  }
  return outputs;
}

std::vector<Tensor> Prepared::run_fresh(Tensors inputs) const {
  std::vector<Tensor> outputs = allocate(program_.outputs());
  launch(inputs, outputs);
  if (cuts_ > 0) [[unlikely]]
    return cut_results(inputs, outputs);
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
  if (cuts_ == 0) check_like(program_.outputs(), outputs, "output");
  for (size_t i = 0; i < outputs.size(); ++i)
    if (!outputs[i].is_writable()) fail(fmt::format("output {} is read-only", i));
  const std::vector<Tensor> results = run_fresh(inputs);
  if (cuts_ > 0) check_like(ports_like(results), outputs, "output");
  for (size_t i = 0; i < outputs.size(); ++i) outputs[i].copy_from(results[i]);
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
  if (outputs.size() != program_.outputs().size() || cuts_ > 0) return false;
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
