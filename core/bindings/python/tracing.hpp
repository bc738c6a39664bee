// Factories in Python. One runs on a Trace, which holds its values by number. opdock/_value.py
// wraps those.
#pragma once

#include <opdock/attribute.hpp>
#include <opdock/sdk/call.hpp>

#include "interpreter.hpp"

namespace opdock::python {

/// Does the work of `od_op.make`. `factory(trace)` gives the numbers of the results, or None to
/// decline.
int trace_factory(nb::handle factory, od_call* call);

/// `call` is needed only for a tensor.
NamedValue named_value(const std::string& label, const Attribute& value, od_call* call);

}  // namespace opdock::python
