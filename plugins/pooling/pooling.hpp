// What the ops of the pooling plugin share. Images are channels-last, and windows fitted to them.
#pragma once

#include "pooling/kernels.hpp"

namespace opdock {

/// The result has the `compute_type` of the images.
Value pool_floats(const Value& images, const Window& fitted, Pooling kind);

/// The maxima of any type, and their row-major positions in their images or else an empty value.
std::pair<Value, Value> find_largest(const Value& images, const Window& fitted,
                                     bool with_positions);

void add_general_pooling(Ops& ops);

}  // namespace opdock
