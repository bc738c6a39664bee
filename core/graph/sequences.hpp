// ONNX's sequences and optionals, and the counters of its loops. Unlike a tensor array, a sequence
// is a value: a node makes a new one, and leaves the old one as it was.
#pragma once

#include "graph/values.hpp"

namespace opdock::detail {

/// The value of an optional that has no element.
Held empty_optional();
bool is_empty_optional(const Held& held);

/// The output of a node whose role is `loop_test` or a later one.
Held apply_structural(const Node& node, const std::vector<Held>& inputs, Values& values);

}  // namespace opdock::detail
