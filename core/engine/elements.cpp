// Getting the elements of values while a program is still being built.
#include <algorithm>
#include <opdock/message.hpp>

#include "engine/builder.hpp"

namespace opdock::detail {

std::optional<Tensor> Builder::known(const View& view) {
  if (work_.buffers[view.buffer].kind != Buffer::Kind::constant) return std::nullopt;
  use_elements(view.buffer);
  const Buffer& buffer = work_.buffers[view.buffer];
  return tensor_over(view, buffer.data, buffer.owner);
}

/// For a buffer that the op being added did not write.
void Builder::use_elements(int index) {
  const Buffer& buffer = work_.buffers[index];
  if (buffer.kind == Buffer::Kind::constant)
    return precomputer_.need(index, options_.most_bytes - copied_bytes_ - factory_bytes_);
  if (options_.is_plan || buffer.kind != Buffer::Kind::input) throw NeedsElements{};
  interface_.inputs[buffer.index].is_inspected = true;
}

/// Runs the steps that the values depend on, in memory of their own. The steps stay, for the runs.
std::vector<Tensor> Builder::evaluate(const std::vector<View>& values) {
  if (values.empty()) return {};
  const OpenCall& root = calls_.front();
  std::map<int, Buffer> used;
  for (const View& value : values) used.try_emplace(value.buffer);
  const auto is_used = [&](const View& view) { return used.contains(view.buffer); };
  std::vector<const Step*> steps;
  for (size_t index = work_.steps.size(); index-- > root.first_step;) {
    const Step& step = work_.steps[index];
    if (std::ranges::none_of(step.writes, is_used)) continue;
    ensure((step.flags() & OD_DRAWS) == 0, "random draws cannot be read while preparing");
    for (const View& write : step.writes)
      ensure(work_.buffers[write.buffer].kind == Buffer::Kind::temporary,
             "an updated input cannot be read while preparing");
    for (const auto* views : {&step.reads, &step.writes})
      for (const View& view : *views) used.try_emplace(view.buffer);
    steps.push_back(&step);
  }
  for (auto& [index, buffer] : used) {
    const bool is_own = work_.buffers[index].kind == Buffer::Kind::temporary &&
                        static_cast<size_t>(index) >= root.first_buffer;
    if (!is_own) use_elements(read_buffers_.emplace_back(index));
    buffer = work_.buffers[index];
    if (!is_own) continue;
    check_memory(buffer.extent.high, spare_bytes());
    factory_bytes_ += buffer.extent.high;
    give_zeros(buffer);
  }
  for (auto step = steps.rbegin(); step != steps.rend(); ++step)
    run_now(**step, [&](int index) { return used.at(index).data; }, options_.target);
  std::vector<Tensor> tensors;
  tensors.reserve(values.size());
  for (const View& value : values)
    tensors.push_back(tensor_over(value, used.at(value.buffer).data, used.at(value.buffer).owner));
  return tensors;
}

Tensor Builder::read(const View& value, DType dtype) {
  const int64_t bytes = checked_size(dtype, value.shape) * size_of(dtype);
  if (value.size() == 0) return Tensor::empty(dtype, value.shape);
  Tensor given = evaluate({value})[0];
  if (given.dtype() == dtype && given.is_contiguous()) return given;
  check_memory(bytes, spare_bytes());
  factory_bytes_ += bytes;
  Tensor converted = Tensor::empty(dtype, value.shape);
  converted.copy_from(given);
  return converted;
}

}  // namespace opdock::detail
