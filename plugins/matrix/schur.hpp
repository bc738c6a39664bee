// The Schur form, from which eigenvalues and square roots both start.
#pragma once

#include <Eigen/Eigenvalues>
#include <complex>

#include "batches.hpp"

namespace opdock::matrix {

using Complex = std::complex<double>;

/// a = u t u^T, where u is orthogonal and t is triangular but for 2 x 2 blocks, which hold complex
/// eigenvalues. Complex rotations then clear those.
class Schur {
 public:
  Schur(const Mapped& a, int64_t index) {
    // Eigen's default of 40 steps for each row is too few for some sparse matrices.
    real_.setMaxIterations(300 * std::max<int64_t>(a.rows(), 10)).compute(Matrix(a));
    require(real_.info() == Eigen::Success, "the eigenvalues of matrix {} did not converge", index);
    triangle = real_.matrixT().cast<Complex>();
    for (int64_t k = 0; k + 1 < a.rows(); ++k)
      if (starts_block(k)) clear_block(k);
  }

  const Matrix& u() const { return real_.matrixU(); }

  bool starts_block(int64_t k) const {
    return k + 1 < triangle.rows() && real_.matrixT()(k + 1, k) != 0;
  }

  /// Take the rows, or the columns, of x from the basis of `triangle` to that of t.
  void turn_rows_back(Eigen::MatrixXcd& x) const {
    for (const auto& [k, rotation] : rotations_) x.applyOnTheLeft(k, k + 1, rotation);
  }
  void turn_columns_back(Eigen::MatrixXcd& x) const {
    for (const auto& [k, rotation] : rotations_) x.applyOnTheRight(k, k + 1, rotation.adjoint());
  }

  Eigen::MatrixXcd triangle;

 private:
  void clear_block(int64_t k) {
    const Matrix& t = real_.matrixT();
    const double half_gap = (t(k, k) - t(k + 1, k + 1)) / 2;
    const Complex spread = std::sqrt(Complex((half_gap * half_gap) + (t(k, k + 1) * t(k + 1, k))));
    Eigen::JacobiRotation<Complex> rotation;  // Its first column is an eigenvector of the block.
    if (std::abs(t(k + 1, k)) >= std::abs(t(k, k + 1)))
      rotation.makeGivens(spread + half_gap, t(k + 1, k));
    else
      rotation.makeGivens(t(k, k + 1), spread - half_gap);
    triangle.applyOnTheLeft(k, k + 1, rotation.adjoint());
    triangle.applyOnTheRight(k, k + 1, rotation);
    triangle(k, k) = t(k + 1, k + 1) + half_gap + spread;
    triangle(k + 1, k + 1) = t(k + 1, k + 1) + half_gap - spread;
    triangle(k + 1, k) = 0;
    rotations_.emplace_back(k, rotation);
  }

  Eigen::RealSchur<Matrix> real_;
  std::vector<std::pair<int64_t, Eigen::JacobiRotation<Complex>>> rotations_;
};

/// A bound on the doubles that one matrix of x needs on the heap, Eigen's included.
inline int64_t heap_for(const Value& x) {
  return checked_product(checked_product(x.dim(-1), x.dim(-1)), 12);
}

}  // namespace opdock::matrix
