#pragma once

#include "engine/step.hpp"

namespace opdock::detail {

/// Places for temporary buffers in one block of memory.
struct Arena {
  Shape offsets;  ///< For each buffer; meaningful for the temporary ones that are used.
  int64_t bytes = 0;
};

/// Lets buffers whose lifetimes do not overlap share memory.
Arena plan_arena(const Work& work);

}  // namespace opdock::detail
