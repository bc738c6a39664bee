// Checked access to the inputs and attributes of a node that the reader handles itself.
#include <opdock/message.hpp>

#include "formats/onnx/lowering.hpp"
#include "registry/attributes.hpp"

namespace opdock::detail::onnx {

Link Site::tensor(size_t index) const {
  ensure(has_input(index) && inputs[index].is_tensor(), "its input {} must be a tensor", index);
  return inputs[index];
}

Link Site::sequence(size_t index) const {
  ensure(has_input(index) && (inputs[index].is_sequence || inputs[index].is_unknown),
         "its input {} must be a sequence", index);
  return inputs[index];
}

std::optional<Attribute> Site::attribute(const char* label, AttributeType type) const {
  const auto found = settings.find(label);
  if (found == settings.end()) return std::nullopt;
  const SavedAttribute& saved = *found->second.saved;
  std::optional<Attribute> value = saved.value ? converted(*saved.value, type) : std::nullopt;
  ensure(value.has_value(), "attribute '{}' must be of type {}", label, opdock::name(type));
  return value;
}

int64_t Site::integer(const char* label, std::optional<int64_t> fallback) const {
  const std::optional<Attribute> value = attribute(label, AttributeType::integer);
  ensure(value || fallback, "it needs the attribute '{}'", label);
  return value ? std::get<int64_t>(*value) : *fallback;
}

void Site::allow(std::initializer_list<std::string_view> labels) const {
  for (const auto& [label, setting] : settings)
    ensure(std::ranges::count(labels, label) > 0, "it has no attribute '{}'", label);
}

const Setting& Site::graph(const char* label) const {
  const auto found = settings.find(label);
  ensure(found != settings.end() && found->second.saved->graph,
         "it needs a graph as its attribute '{}'", label);
  return found->second;
}

}  // namespace opdock::detail::onnx
