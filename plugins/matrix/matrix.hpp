// Batches of matrices: the last two axes are rows and columns, and any before them are the batch.
#pragma once

#include <algorithm>

#include "common/operands/expect.hpp"
#include "common/operands/views.hpp"

namespace opdock::matrix {

void add_diagonals(Ops& ops);
void add_decompositions(Ops& ops);
void add_qr(Ops& ops);
void add_eig(Ops& ops);
void add_sqrtm(Ops& ops);
void add_svd(Ops& ops);

/// `shape` without its last `dropped` axes, and then `tail`.
OPDOCK_PREPARING inline Shape with_tail(Shape shape, int64_t dropped, const Shape& tail) {
  shape.resize(shape.size() - dropped);
  return joined(std::move(shape), tail);
}

inline Value float_matrices(const Value& x) {
  return expect_rank_from(expect_float(x, "the matrix"), 2, "the matrix");
}

inline Value square_input(const Call& call) {
  const Value a = float_matrices(call.input(0));
  require(a.dim(-1) == a.dim(-2), "the matrix must be square, but has shape {}", a.shape());
  return a;
}

inline Value transposed(const Value& matrices) { return matrices.move_axis(-1, -2); }

/// Matrices of `shape` that are zero but for `diagonal`, which is broadcast.
OPDOCK_PREPARING inline Value diagonal_matrices(const Call& call, const Value& diagonal,
                                                const Shape& shape) {
  const Value matrices = call.allocate(diagonal.dtype(), shape);
  matrices.assign(call.constant(0));
  diagonals(matrices).assign(diagonal);
  return matrices;
}

/// Matrices a and right-hand sides b, with their batches broadcast together.
OPDOCK_PREPARING inline std::pair<Value, Value> systems(const Value& a, const Value& b) {
  const int64_t rows = a.dim(-2);
  require(b.rank() >= 2 && b.dim(-2) == rows,
          "the right-hand side must be matrices of {} rows, but has shape {}", rows, b.shape());
  const Shape batch = broadcast_shapes(with_tail(a.shape(), 2, {}), with_tail(b.shape(), 2, {}));
  return {a.broadcast(with_tail(batch, 0, {rows, a.dim(-1)})),
          b.broadcast(with_tail(batch, 0, {rows, b.dim(-1)}))};
}

/// The number of matrices in a batch.
inline int64_t batch_size(const Value& matrices) {
  return element_count(matrices.shape(), 0, matrices.rank() - 2);
}

}  // namespace opdock::matrix
