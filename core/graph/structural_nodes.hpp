// The nodes that ONNX's sequences, optionals and loop counters become.
#pragma once

#include "graph/values.hpp"

namespace opdock::detail {

/// The value of an optional that has no element.
Held empty_optional();
bool is_empty_optional(const Held& held);

/// The output of a node whose role is `loop_test` or a later one.
Held apply_structural(const Node& node, const std::vector<Held>& inputs, Values& values);

}  // namespace opdock::detail
