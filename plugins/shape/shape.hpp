// What the topics of the shape plugin share.
#pragma once

#include "common/operands/integer_inputs.hpp"
#include "common/operands/views.hpp"

namespace opdock::shape_ops {

using namespace common;

void add_passing(Ops& ops);
void add_reshaping(Ops& ops);
void add_slicing(Ops& ops);
void add_joining(Ops& ops);
void add_padding(Ops& ops);
void add_blocks(Ops& ops);
void add_creation(Ops& ops);

/// The parts end to end along an axis. They must agree on every other.
Value concatenate(const Call& call, const std::vector<Value>& parts, int64_t axis, DType dtype);

/// The (before, after) pairs of an input of shape [axes, 2].
Shape read_widths(const Value& input, int64_t axes);

/// ND4J may start a list of sizes with -'c' or -'f'. Elements keep their order under both.
Shape without_order_marker(const Shape& arguments);

}  // namespace opdock::shape_ops
