#pragma once

#include <opdock/sdk/value.hpp>

#include "interpreter.hpp"

namespace opdock::python {

/// Adds a task that calls `function` with an array for each of `reads`. It returns a sequence with
/// one for each of `writes`.
void add_callback(od_call* call, nb::handle function, const std::vector<Value>& reads,
                  const std::vector<Value>& writes);

}  // namespace opdock::python
