#include "engine/step.hpp"

#include <algorithm>
#include <opdock/message.hpp>

#include "registry/names.hpp"

namespace opdock::detail {

namespace {

std::string call_text(const Origin& origin) {
  constexpr size_t most_shown = 12;
  const auto& [op, node, inputs, caller] = origin;
  std::string given;
  for (size_t i = 0; i < std::min(inputs.size(), most_shown); ++i)
    given.append(i == 0 ? " on " : ", ")
        .append(inputs[i] ? to_text(inputs[i]->first, inputs[i]->second) : "none");
  if (inputs.size() > most_shown) given += ", ...";
  const std::string context = caller         ? call_text(*caller)
                              : node.empty() ? ""
                                             : message_of("node '{}': ", node);
  return context + message_of("{} (plugin {}){}: ", qualified(op->key.category, op->op->name),
                              op->plugin->name, given);
}

}  // namespace

void Origin::fail(std::string_view cause, OpFailure::Source source) const {
  throw OpFailure(call_text(*this), cause, source);
}

Tensor Cut::apply(const Tensor& whole, const Tensor& counted) const {
  const int64_t positions = *counted.data<int64_t>();
  if (positions < 0 || positions > whole.dim(axis))
    origin->fail(message_of("it counted {} positions along axis {} of a result of shape {}",
                            positions, axis, whole.shape()),
                 OpFailure::Source::kernel);
  return whole.slice(axis, 0, positions);
}

Affine neutral_affine(int64_t channels) {
  // Adding +0 would change a -0.
  return {std::vector<float>(channels, 1), std::vector<float>(channels, -0.0F), {}};
}

uint32_t Step::flags() const {
  uint32_t all = kernel ? kernel->flags : 0;
  for (const Instruction& instruction : chain) all |= instruction.kernel->flags;
  return all;
}

int64_t Step::cost() const {
  int64_t all = kernel ? kernel->cost : 0;
  for (const Instruction& instruction : chain) all += instruction.kernel->cost;
  return std::max<int64_t>(all, 1);
}

bool is_uniform(const View& view) {
  return std::all_of(view.strides.begin(), view.strides.end(), [](int64_t s) { return s == 0; });
}

bool covers(const View& view, const Buffer& buffer) {
  if (view.offset != 0 || view.bytes() != buffer.extent.high || buffer.extent.low != 0)
    return false;
  int64_t expected = view.size();
  for (const int64_t axis : memory_order(view.strides)) {
    if (view.shape[axis] <= 1) continue;
    expected /= view.shape[axis];
    if (view.strides[axis] != expected) return false;
  }
  return true;
}

std::optional<std::string_view> small_elements_of(const Buffer& buffer) {
  const auto [low, high] = buffer.extent;
  if (buffer.kind != Buffer::Kind::constant || buffer.data == nullptr ||
      high - low > most_small_bytes)
    return {};
  return std::string_view(reinterpret_cast<const char*>(buffer.data + low), high - low);
}

bool are_small_and_equal(const Tensor& a, const Tensor& b) {
  const int64_t bytes = a.size() * size_of(a.dtype());
  return bytes <= most_small_bytes && a.dtype() == b.dtype() && a.shape() == b.shape() &&
         a.is_contiguous() && b.is_contiguous() &&
         (bytes == 0 || std::memcmp(a.data(), b.data(), bytes) == 0);
}

Tensor tensor_over(const View& view, std::byte* base, std::shared_ptr<const void> owner) {
  return Tensor::borrow(static_cast<void*>(base + view.offset), view.dtype, view.shape,
                        view.strides, std::move(owner));
}

}  // namespace opdock::detail
