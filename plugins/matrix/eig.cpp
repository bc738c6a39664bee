// Eigenvalues and eigenvectors of real matrices.
#include "schur.hpp"

namespace opdock::matrix {
namespace {

/// By back substitution. An eigenvalue that repeats is moved by one rounding.
Eigen::MatrixXcd triangular_eigenvectors(const Eigen::MatrixXcd& t) {
  Eigen::MatrixXcd x = Eigen::MatrixXcd::Identity(t.rows(), t.cols());
  for (int64_t j = 0; j < t.cols(); ++j)
    for (int64_t i = j; i > 0; --i) {
      x.col(j).head(i) += x(i, j) * t.col(i).head(i);
      const Complex gap = t(j, j) - t(i - 1, i - 1);
      x(i - 1, j) /= std::abs(gap) < 1e-100 ? 0x1p-52 : gap;
      if (std::abs(x(i - 1, j)) > 1e30) x.col(j) /= std::abs(x(i - 1, j));
    }
  return x;
}

/// Eigen's EigenSolver is not used: its vectors are wrong where a block's eigenvalues are all but
/// real, as in many sparse matrices. These have the same signs and phases, which are ND4J's.
Eigen::MatrixXcd eigenvectors(const Schur& schur) {
  Eigen::MatrixXcd x = triangular_eigenvectors(schur.triangle);
  schur.turn_rows_back(x);
  for (int64_t j = 0; j < x.cols(); ++j) {
    auto column = x.col(j);
    if (schur.triangle(j, j).imag() == 0) {
      const Eigen::VectorXd real = column.real();
      const Eigen::VectorXd imaginary = column.imag();
      column = (real.norm() >= imaginary.norm() ? real : imaginary).cast<Complex>();
    } else if (schur.starts_block(j)) {
      column *= Complex(0, 1) * std::polar(1.0, -std::arg(column[j + 1]));
    } else {
      column = x.col(j - 1).conjugate();
    }
    column.normalize();
  }
  return x;
}

/// Replaces a with d^-1 a d, for the powers of two d that it returns, so that no row is far larger
/// or smaller than its column. That would swamp the eigenvalues with rounding. Milder cases stay as
/// they are, since ND4J's order and signs follow from the matrix as given.
Eigen::VectorXd balance(Matrix& a) {
  Eigen::VectorXd d = Eigen::VectorXd::Ones(a.rows());
  int least_gap = 16;
  for (bool has_changed = true; std::exchange(has_changed, false);)
    for (int64_t k = 0; k < a.rows(); ++k) {
      const double row = a.row(k).cwiseAbs().sum();
      const double column = a.col(k).cwiseAbs().sum();
      if (row == 0 || column == 0) continue;
      const int gap = std::ilogb(row) - std::ilogb(column);
      const double factor = std::ldexp(1.0, gap / 2);
      if (std::abs(gap) < least_gap || std::abs(std::ilogb(d[k]) + (gap / 2)) > 300) continue;
      a.row(k) /= factor;
      a.col(k) *= factor;
      d[k] *= factor;
      least_gap = 4;
      has_changed = true;
    }
  return d;
}

/// The eigenvalues and unit eigenvectors of d b d^-1.
struct Eigenpairs {
  Eigenpairs(Matrix b, const Eigen::VectorXd& d, int64_t index) : values(b.rows(), 2) {
    const Mapped scaled(b.data(), b.rows(), b.cols());
    const int exponent = normalise(scaled);
    const Schur schur(scaled, index);
    values << schur.triangle.diagonal().real(), schur.triangle.diagonal().imag();
    rescale({values.data(), b.rows(), 2}, exponent);
    const Eigen::MatrixXcd x = eigenvectors(schur);
    real = d.asDiagonal() * (schur.u() * Matrix(x.real()));
    imaginary = d.asDiagonal() * (schur.u() * Matrix(x.imag()));
    for (int64_t j = 0; j < b.cols(); ++j) {
      const double length = std::hypot(real.col(j).norm(), imaginary.col(j).norm());
      real.col(j) /= length;
      imaginary.col(j) /= length;
    }
  }

  /// The largest real or imaginary part in a x - value x.
  double residual(const Matrix& a) const {
    const auto x = values.col(0).asDiagonal();
    const auto y = values.col(1).asDiagonal();
    return std::max((a * real - real * x + imaginary * y).cwiseAbs().maxCoeff(),
                    (a * imaginary - real * y - imaginary * x).cwiseAbs().maxCoeff());
  }

  Matrix values, real, imaginary;
};

/// Balancing can also spoil the vectors, so its result is kept only if they meet their equations.
Eigenpairs eigenpairs(const Matrix& a, int64_t index) {
  Matrix balanced = a;
  if (const Eigen::VectorXd d = balance(balanced); !d.isOnes()) {
    Eigenpairs pairs(std::move(balanced), d, index);
    if (pairs.residual(a) <= 1e-13 * a.cwiseAbs().maxCoeff()) return pairs;
  }
  return {a, Eigen::VectorXd::Ones(a.rows()), index};
}

/// A complex number is a last axis of 2, which makes it a column of a working matrix.
void eig(const Call& call) {
  const Value a = square_input(call);
  const int64_t n = a.dim(-1);
  const Value values = working_matrices(call, with_tail(a.shape(), 2, {2, n}));
  const Value vectors = working_matrices(call, with_tail(a.shape(), 2, {2, checked_product(n, n)}));
  const auto decompose = [](const Member& member) {
    if (spoils(member[0], member[1], member[2])) return;
    const int exponent = make_headroom(member[0]);
    const Eigenpairs pairs = eigenpairs(member[0], member.index);
    member[1] = pairs.values.transpose();
    member[2].row(0) = pairs.real.reshaped<Eigen::RowMajor>();
    member[2].row(1) = pairs.imaginary.reshaped<Eigen::RowMajor>();
    rescale(member[1], exponent);
  };
  for_each_member(call, {working_copy(call, a), values, vectors}, heap_for(a), decompose);
  call.result(transposed(values).as(a.dtype()));
  call.result(transposed(vectors).reshape(with_tail(a.shape(), 0, {2})).as(a.dtype()));
}

}  // namespace

void add_eig(Ops& ops) {
  ops.op("eig", eig)
      .doc(
          "The eigenvalues, and unit eigenvectors as columns; a last axis holds (real, imaginary).")
      .sample("float32[4,4]");
}

}  // namespace opdock::matrix
