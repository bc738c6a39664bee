// Batches of matrices: the last two axes are rows and columns, and any before them are the batch.
#pragma once

#include <algorithm>

#include "common/expect.hpp"

namespace opdock::matrix {

void add_diagonals(Ops& ops);
void add_decompositions(Ops& ops);
void add_svd(Ops& ops);

/// `shape` without its last `dropped` axes, and then `tail`.
OPDOCK_PREPARING inline Shape with_tail(Shape shape, int64_t dropped, const Shape& tail) {
  shape.resize(shape.size() - dropped);
  for (const int64_t size : tail) shape.push_back(size);
  return shape;
}

inline Value transposed(const Value& matrices) { return matrices.move_axis(-1, -2); }

/// A view of the main diagonals.
OPDOCK_PREPARING inline Value diagonals(const Value& matrices) {
  const int64_t length = std::min(matrices.dim(-2), matrices.dim(-1));
  const int64_t step = length > 1 ? checked_sum(matrices.stride(-2), matrices.stride(-1)) : 0;
  return matrices.view(0, with_tail(matrices.shape(), 2, {length}),
                       with_tail(matrices.strides(), 2, {step}));
}

/// Matrices of `shape` that are zero but for `diagonal`, which is broadcast.
OPDOCK_PREPARING inline Value diagonal_matrices(const Call& call, const Value& diagonal,
                                                const Shape& shape) {
  const Value matrices = call.allocate(diagonal.dtype(), shape);
  matrices.assign(call.constant(0));
  diagonals(matrices).assign(diagonal);
  return matrices;
}

/// The number of matrices in a batch.
inline int64_t batch_size(const Value& matrices) {
  return element_count(matrices.shape(), 0, matrices.rank() - 2);
}

/// What `Run::parallel_for` needs to know of a factorisation that fills this many elements.
inline int64_t factoring_cost(int64_t elements) {
  return 2000 + (50 * std::min<int64_t>(elements, 1 << 20));
}

}  // namespace opdock::matrix
