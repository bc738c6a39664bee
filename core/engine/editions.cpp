#include "engine/editions.hpp"

namespace opdock::detail {

template <>
Args upgraded(const Args& earlier, int /*edition*/) {
  return {earlier.scalar, earlier.params,    earlier.iargs,         earlier.bargs, earlier.dargs,
          earlier.axes,   earlier.keep_dims, earlier.all_distances, earlier.shape, earlier.dtype,
          earlier.seed,   earlier.generator, earlier.fixed_weights};
}

}  // namespace opdock::detail
