// The one thing that `check` needs from inside the library: an op's factory, so as to watch it.
#pragma once

#include "registry/binding.hpp"

namespace opdock::cli {

/// Changing it is safe only in a process with one user of the op, as each check is.
inline detail::Op& definition(const OpClass& op) {
  return const_cast<detail::Op&>(*detail::Access::binding(op)->op);
}

}  // namespace opdock::cli
