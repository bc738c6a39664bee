#pragma once

#include <opdock/types.hpp>

namespace opdock::detail {

/// The kernel that converts contiguous elements between two different types. It needs no state and
/// no od_run, and cannot fail.
od_map_function cast_function(DType from, DType to, Isa isa);

}  // namespace opdock::detail
