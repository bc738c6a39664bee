#pragma once

#include "common/operands/expect.hpp"

namespace opdock::nn {

void add_activations(Ops& ops);
void add_normalisation(Ops& ops);
void add_quantisation(Ops& ops);

/// Parameters shaped to run along `axes` of x and repeat over its others.
OPDOCK_PREPARING inline Value along(const Value& parameters, const Value& x, const Shape& axes,
                                    const char* role) {
  Shape shape(x.rank(), 1);
  for (const int64_t axis : axes) shape[normalize_axis(axis, x.rank())] = x.dim(axis);
  return expect_shape(parameters, shape, role);
}

/// The axis of the channels, for an op whose first bool argument says whether they come first.
inline int64_t channel_axis(const Call& call, bool first_by_default) {
  return call.barg(0, first_by_default) && call.input(0).rank() > 1 ? 1 : -1;
}

}  // namespace opdock::nn
