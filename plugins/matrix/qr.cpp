// The QR decomposition, and least squares by way of it.
#include "batches.hpp"
#include "householder.hpp"

namespace opdock::matrix {
namespace {

/// Factors a matrix in place: R lies above the diagonal, and Q's reflections in the rest.
class Qr {
 public:
  /// `diagonal` is room for that of R, which as in ND4J takes the signs of the matrix's own.
  Qr(const Mapped& matrix, double* diagonal)
      : packed_(matrix), diagonal_(diagonal, std::min(matrix.rows(), matrix.cols())) {
    diagonal_ = matrix.diagonal();
    for (int64_t k = 0; k < size(); ++k) {
      diagonal_[k] = make_reflection(reflection(k), diagonal_[k] > 0);
      reflect(reflection(k), packed_, k + 1);
    }
  }

  int64_t size() const { return diagonal_.size(); }

  double r(int64_t row, int64_t column) const {
    return row < column ? packed_(row, column) : row == column ? diagonal_[row] : 0;
  }

  void multiply_by_q(const Mapped& x) const {
    for (int64_t k = size() - 1; k >= 0; --k) reflect(reflection(k), x, 0);
  }

  void multiply_by_transposed_q(const Mapped& x) const {
    for (int64_t k = 0; k < size(); ++k) reflect(reflection(k), x, 0);
  }

  /// True if no column is a combination of those before it, but for rounding.
  bool has_full_rank() const {
    for (int64_t k = 0; k < size(); ++k) {
      const double above = k == 0 ? 0 : packed_.col(k).head(k).cwiseAbs().maxCoeff();
      if (std::abs(diagonal_[k]) <= 0x1p-50 * double(packed_.rows()) * above) return false;
    }
    return true;
  }

  /// Solves R y = x for the leading square of R, in the first rows of x.
  void divide_by_r(Mapped x) const {
    for (int64_t column = 0; column < x.cols(); ++column)
      for (int64_t k = size() - 1; k >= 0; --k) {
        x(k, column) /= diagonal_[k];
        x.col(column).head(k) -= x(k, column) * packed_.col(k).head(k);
      }
  }

  void divide_by_transposed_r(Mapped x) const {
    for (int64_t column = 0; column < x.cols(); ++column)
      for (int64_t k = 0; k < size(); ++k)
        x(k, column) =
            (x(k, column) - packed_.col(k).head(k).dot(x.col(column).head(k))) / diagonal_[k];
  }

 private:
  Vector reflection(int64_t k) const { return lower_part(packed_, k, packed_.rows() - k); }

  Mapped packed_;
  Vector diagonal_;
};

void qr(const Call& call) {
  const Value a = float_matrices(call.input(0));
  const int64_t rows = a.dim(-2);
  const int64_t columns = a.dim(-1);
  const int64_t inner = call.barg(0, false) ? rows : std::min(rows, columns);
  const Value q = working_matrices(call, with_tail(a.shape(), 2, {rows, inner}));
  const Value r = working_matrices(call, with_tail(a.shape(), 2, {inner, columns}));
  const auto factor = [](const Member& member) {
    if (spoils(member[0], member[1], member[2])) return;
    const int exponent = make_headroom(member[0]);
    const Qr factors(member[0], member.scratch);
    member[1].setIdentity();
    factors.multiply_by_q(member[1]);
    Mapped upper = member[2];
    for (int64_t column = 0; column < upper.cols(); ++column)
      for (int64_t row = 0; row < upper.rows(); ++row)
        upper(row, column) = std::ldexp(factors.r(row, column), exponent);
  };
  for_each_member(call, {working_copy(call, a), q, r}, std::min(rows, columns), factor);
  call.result(q.as(a.dtype()));
  call.result(r.as(a.dtype()));
}

/// Working matrices with `top` in their first rows, and zeros beneath, up to `rows`.
Value above_zeros(const Call& call, const Value& top, int64_t rows) {
  const Value whole = working_matrices(call, with_tail(top.shape(), 2, {rows, top.dim(-1)}));
  whole.slice(-2, 0, top.dim(-2)).assign(top);
  whole.slice(-2, top.dim(-2), rows - top.dim(-2)).assign(call.constant(0.0));
  return whole;
}

/// A penalty on |x|^2 is met as further equations sqrt(penalty) x = 0, which keeps the precision
/// that a^T a would lose. For a wide a, that system's transpose is smaller, and gives the same x.
/// As in ND4J, without `fast` there is no penalty, and a wide a uses its first columns alone.
Value lstsq(const Call& call) {
  const auto [a, b] = systems(float_matrices(call.input(0)), call.input(1));
  const bool is_fast = call.barg(0, true);
  const double penalty = is_fast ? call.param(0, 0) : 0;
  require(penalty >= 0, "the penalty must not be negative, but is {}", penalty);
  const int64_t unknowns = a.dim(-1);
  const bool is_dual = is_fast && a.dim(-2) < unknowns;
  const Value top = is_dual ? transposed(a) : a;
  const int64_t rows = checked_sum(top.dim(-2), penalty > 0 ? top.dim(-1) : 0);
  const Value system = above_zeros(call, top, rows);
  if (penalty > 0)
    diagonals(system.slice(-2, top.dim(-2), top.dim(-1))).assign(call.constant(std::sqrt(penalty)));
  const Value x = above_zeros(call, b, std::max(rows, unknowns));
  const auto solve = [is_dual](const Member& member) {
    if (spoils(member[0], member[1])) return;
    const int exponent = make_headroom(member[0]);
    const Qr factors(member[0], member.scratch);
    require(factors.has_full_rank(), "matrix {} is rank-deficient, so it needs a penalty",
            member.index);
    for (int64_t column = 0; column < member[1].cols(); ++column) {
      const Mapped side(&member[1](0, column), member[0].rows(), 1);
      if (spoils(side, side)) continue;
      const int side_exponent = make_headroom(side);
      if (is_dual) {
        factors.divide_by_transposed_r(side);
        factors.multiply_by_q(side);
      } else {
        factors.multiply_by_transposed_q(side);
        factors.divide_by_r(side);
      }
      rescale(side, side_exponent - exponent);
    }
  };
  if (x.size() > 0) for_each_member(call, {system, x}, std::min(rows, top.dim(-1)), solve);
  return x.slice(-2, 0, unknowns).as(a.dtype());
}

}  // namespace

void add_qr(Ops& ops) {
  ops.op("qr", qr)
      .doc("Orthonormal columns q and an upper triangular r with x = q r.")
      .params("full_matrices=false")
      .sample("float32[2,5,3]")
      .sample("float64[3,4] --bargs=true");
  ops.op("lstsq", lstsq)
      .doc("The x that minimises |a x - b|^2, plus penalty*|x|^2 if fast.")
      .params("penalty=0,fast=true")
      .sample("float32[2,5,3] float32[2,5,4] --params=0.5");
}

}  // namespace opdock::matrix
