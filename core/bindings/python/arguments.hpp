// An op's keyword arguments and attributes, to and from Python.
#pragma once

#include <opdock/op.hpp>

#include "interpreter.hpp"

namespace opdock::python {

/// A keyword is an attribute if the op declares it, or if no member of Args has its name. One that
/// is None is left out. `out` gets the keyword of that name.
Args args_of(const OpClass& op, const nb::dict& keywords, nb::object& out);

/// A number, a string, or a sequence of one of those.
Attribute attribute_of(nb::handle value);

nb::object object_of(const Attribute& value, AttributeType type);

/// "float", "ints", and so on.
AttributeType attribute_type_named(nb::handle name);

/// As in NumPy, a Python float among the inputs takes the widest float type of the others.
Tensor float_beside(nb::handle number, const std::vector<DType>& others);

/// Integers, or a single one.
Shape integers_of(nb::handle values);

/// Any integer from 0 to 2^64 - 1.
uint64_t seed_of(nb::handle value);

}  // namespace opdock::python
