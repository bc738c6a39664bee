#include "graph/editions.hpp"

namespace opdock::detail {

template <>
RunOptions upgraded(const RunOptions& earlier, int /*edition*/) {
  return {earlier.outputs,        earlier.fuse, earlier.max_bytes,
          earlier.max_iterations, earlier.seed, earlier.profile};
}

}  // namespace opdock::detail
