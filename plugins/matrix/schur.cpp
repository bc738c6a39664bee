// Eigenvalues and square roots, which both start from Eigen's real Schur form.
#include <Eigen/Eigenvalues>
#include <complex>

#include "batches.hpp"

namespace opdock::matrix {
namespace {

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

/// The numbers that Eigen allocates, and we beside it, for one matrix of x.
int64_t heap_for(const Value& x) {
  return checked_product(checked_product(x.dim(-1), x.dim(-1)), 10);
}

/// A complex number is a last axis of 2, which makes it a column of a working matrix.
void eig(const Call& call) {
  const Value a = square_input(call);
  const int64_t n = a.dim(-1);
  const Value values = working_matrices(call, with_tail(a.shape(), 2, {2, n}));
  const Value vectors = working_matrices(call, with_tail(a.shape(), 2, {2, checked_product(n, n)}));
  const auto decompose = [](const Member& member) {
    if (spoils(member[0], member[1], member[2])) return;
    const int exponent = normalise(member[0]);
    const Schur schur(member[0], member.index);
    const Eigen::MatrixXcd x = eigenvectors(schur);
    member[1].row(0) = schur.triangle.diagonal().real();
    member[1].row(1) = schur.triangle.diagonal().imag();
    for (const int part : {0, 1}) {
      const Matrix columns = schur.u() * (part == 0 ? Matrix(x.real()) : Matrix(x.imag()));
      member[2].row(part) = columns.reshaped<Eigen::RowMajor>();
    }
    rescale(member[1], exponent);
  };
  for_each_member(call, {working_copy(call, a), values, vectors}, heap_for(a), decompose);
  call.result(transposed(values).as(a.dtype()));
  call.result(transposed(vectors).reshape(with_tail(a.shape(), 0, {2})).as(a.dtype()));
}

/// The principal root of an upper triangular matrix, in place. An eigenvalue within `noise` of 0
/// and to its left is taken as 0, and so is noise that two tiny eigenvalues would magnify.
void take_triangular_root(Eigen::MatrixXcd& t, double noise) {
  for (int64_t j = 0; j < t.cols(); ++j) {
    t(j, j) = t(j, j).real() <= 0 && std::abs(t(j, j)) <= noise ? 0 : std::sqrt(t(j, j));
    for (int64_t i = j - 1; i >= 0; --i) {
      const Complex divisor = t(i, i) + t(j, j);
      const bool is_noise = std::norm(divisor) <= std::abs(t(i, j)) && std::abs(t(i, j)) <= noise;
      t(i, j) = divisor == 0.0 || is_noise ? 0 : t(i, j) / divisor;
      t.col(j).head(i) -= t(i, j) * t.col(i).head(i);
    }
  }
}

/// The relative error with which elements of a float type stand for exact ones.
double rounding_of(DType dtype) {
  switch (dtype) {
    case DType::float64: return 0x1p-53;
    case DType::float32: return 0x1p-24;
    default: return 0x1p-8;
  }
}

Value sqrtm(const Call& call) {
  const Value x = square_input(call);
  const Value roots = working_copy(call, x);
  const auto take_root = [rounding = rounding_of(x.dtype())](const Member& member) {
    Mapped a = member[0];
    if (spoils(a, a)) return;
    const int exponent = normalise(a);
    const double noise = (rounding + (0x1p-50 * double(a.rows()))) * a.norm();
    Schur schur(a, member.index);
    take_triangular_root(schur.triangle, noise);
    schur.turn_rows_back(schur.triangle);
    schur.turn_columns_back(schur.triangle);
    const Matrix root = schur.u() * Matrix(schur.triangle.real()) * schur.u().transpose();
    require((root * root - a).norm() <= std::max(4 * noise, 1e-9 * a.norm()),
            "matrix {} has no real principal square root", member.index);
    a = root;
    rescale(a, exponent / 2);
  };
  for_each_member(call, {roots}, heap_for(x), take_root);
  return roots.as(x.dtype());
}

}  // namespace

void add_schur(Ops& ops) {
  ops.op("eig", eig)
      .doc(
          "The eigenvalues, and unit eigenvectors as columns; a last axis holds (real, imaginary).")
      .sample("float32[4,4]");
  ops.op("sqrtm", sqrtm)
      .doc("The principal square root of each matrix; fails if that is not real.")
      .sample("float32[3,3]=4,1,2,0,5,1,1,1,6");
}

}  // namespace opdock::matrix
