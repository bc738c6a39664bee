// The one thing that `check` needs from inside the library: an op's factory, so as to watch it.
#pragma once

#include "registry/binding.hpp"

namespace opdock::cli {

inline const detail::Op& definition(const OpClass& op) { return *detail::Access::binding(op)->op; }

}  // namespace opdock::cli
