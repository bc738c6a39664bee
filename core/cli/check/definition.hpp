// The one thing that `check` needs from inside the library: an op's factory, so as to watch it.
#pragma once

#include "registry/binding.hpp"

namespace opdock::cli {

/// Changing it is safe only if nothing else uses the op, as in the child process of a check.
inline detail::Op& definition(const OpClass& op) {
  return const_cast<detail::Op&>(*detail::Access::binding(op)->op);
}

}  // namespace opdock::cli
