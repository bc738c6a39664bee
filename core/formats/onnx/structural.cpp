// Constants, sequences and optionals: the nodes that hold or move values, and compute nothing.
#include <opdock/message.hpp>

#include "formats/onnx/lowering.hpp"
#include "formats/onnx/tensors.hpp"

namespace opdock::detail::onnx {
namespace {

using Role = Node::Role;

Link add_constant(Lowering& lowering, const Site& site) {
  using enum AttributeType;
  ensure(site.settings.size() == 1, "it needs one attribute, but has {}", site.settings.size());
  const auto& [label, setting] = *site.settings.begin();
  const auto list = [&]<class T>(T /*element*/) {
    return std::get<std::vector<T>>(
        *site.attribute(label.c_str(), std::integral<T> ? integers : reals));
  };
  constexpr int64_t onnx_string = 8;
  if (label.starts_with("value_string"))
    return lowering.add_constant(site.name, std::nullopt, unsupported_type(onnx_string));
  if (!setting.saved->value)
    return lowering.add_constant(site.name, std::nullopt, setting.saved->problem);
  Tensor value;
  if (label == "value" || label == "sparse_value") {
    value = std::get<Tensor>(*site.attribute(label.c_str(), tensor));
  } else if (label == "value_int" || label == "value_ints") {
    value = Tensor::of(list(int64_t{}));
  } else {
    ensure(label == "value_float" || label == "value_floats", "it has no attribute '{}'", label);
    value = Tensor::of(list(double{})).astype(DType::float32);
  }
  const bool is_scalar = label == "value_int" || label == "value_float";
  return lowering.add_constant(site.name, is_scalar ? value.reshape({}) : value);
}

/// The tensor at `index`, if the node has it.
Link optional_tensor(const Site& site, size_t index) {
  return site.has_input(index) ? site.tensor(index) : Link{};
}

std::optional<Link> add_sequence_node(Lowering& lowering, const Site& site, std::string_view type) {
  const auto without_attributes = [&](Role role, const Links& inputs, Link like = {}) {
    site.allow({});
    return lowering.add_step(site, role, inputs, like);
  };
  if (type == "SequenceEmpty") {
    site.allow({"dtype"});
    return lowering.add_step(site, Role::sequence_make, {}, a_sequence);
  }
  if (type == "SequenceConstruct") {
    Links elements;
    for (size_t k = 0; k < site.inputs.size(); ++k) elements.push_back(site.tensor(k));
    return without_attributes(Role::sequence_make, elements, a_sequence);
  }
  if (type == "SequenceInsert")
    return without_attributes(Role::sequence_insert,
                              {site.sequence(0), site.tensor(1), optional_tensor(site, 2)},
                              a_sequence);
  if (type == "SequenceErase")
    return without_attributes(Role::sequence_erase, {site.sequence(0), optional_tensor(site, 1)},
                              a_sequence);
  if (type == "SequenceAt")
    return without_attributes(Role::sequence_at, {site.sequence(0), site.tensor(1)});
  if (type == "SequenceLength")
    return without_attributes(Role::sequence_length, {site.sequence(0)});
  Node node;
  if (type == "SplitToSequence") {
    site.allow({"axis", "keepdims"});
    node.along = {site.integer("axis", 0), !site.has_input(1) && site.integer("keepdims", 1) == 0};
    return lowering.add_step(site, Role::sequence_split, {site.tensor(0), optional_tensor(site, 1)},
                             a_sequence, node);
  }
  if (type != "ConcatFromSequence") return std::nullopt;
  site.allow({"axis", "new_axis"});
  node.along = {site.integer("axis", std::nullopt), site.integer("new_axis", 0) != 0};
  return lowering.add_step(site, Role::sequence_join, {site.sequence(0)}, {}, node);
}

std::optional<Link> add_optional_node(Lowering& lowering, const Site& site, std::string_view type) {
  const Link input = site.has_input(0) ? site.inputs[0] : Link{};
  if (type == "Optional") {
    site.allow({"type"});
    if (input.is_given()) return Link{input.variable, input.is_sequence, true};
    const auto declared = site.settings.find("type");
    const bool is_sequence = declared != site.settings.end() && declared->second.saved->is_sequence;
    return lowering.add_step(site, Role::optional_empty, {}, {-1, is_sequence, true});
  }
  if (type != "OptionalHasElement" && type != "OptionalGetElement") return std::nullopt;
  site.allow({});
  if (type == "OptionalHasElement")
    return input.may_be_empty ? lowering.add_step(site, Role::optional_test, {input})
                              : lowering.add_constant(site.name, Tensor::scalar(input.is_given()));
  return input.may_be_empty
             ? lowering.add_step(site, Role::optional_get, {input}, {-1, input.is_sequence})
             : input;
}

}  // namespace

std::optional<Link> add_structural(Lowering& lowering, const Site& site, std::string_view type) {
  if (type == "Constant") return add_constant(lowering, site);
  if (type == "Identity" && site.has_input(0) && !site.inputs[0].is_tensor()) return site.inputs[0];
  return type.starts_with("Optional") ? add_optional_node(lowering, site, type)
                                      : add_sequence_node(lowering, site, type);
}

}  // namespace opdock::detail::onnx
