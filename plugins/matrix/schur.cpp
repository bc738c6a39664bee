// Eigenvalues and square roots, which both start from Eigen's real Schur form.
#include <Eigen/Eigenvalues>
#include <complex>

#include "batches.hpp"

namespace opdock::matrix {
namespace {

using Complex = std::complex<double>;

/// Eigen's default of 40 steps for each row is too few for some sparse matrices.
int64_t most_steps(const Mapped& a) { return 300 * std::max<int64_t>(a.rows(), 10); }

/// The numbers that Eigen allocates, and we beside it, for one matrix of x.
int64_t heap_for(const Value& x) {
  return checked_product(checked_product(x.dim(-1), x.dim(-1)), 8);
}

/// A complex number is a last axis of 2, which makes it a column of a working matrix.
void eig(const Call& call) {
  const Value a = square_input(call);
  const int64_t n = a.dim(-1);
  const Value values = working_matrices(call, with_tail(a.shape(), 2, {2, n}));
  const Value vectors = working_matrices(call, with_tail(a.shape(), 2, {2, checked_product(n, n)}));
  const auto decompose = [n](const Member& member) {
    if (spoils(member[0], member[1], member[2])) return;
    const int exponent = normalise(member[0]);
    Eigen::EigenSolver<Matrix> solver;
    solver.setMaxIterations(most_steps(member[0])).compute(Matrix(member[0]));
    require(solver.info() == Eigen::Success, "the eigenvalues of matrix {} did not converge",
            member.index);
    const Eigen::MatrixXcd columns = solver.eigenvectors();
    const auto store = [](Mapped pairs, int64_t at, Complex z) {
      pairs(0, at) = z.real();
      pairs(1, at) = z.imag();
    };
    for (int64_t i = 0; i < n; ++i) {
      store(member[1], i, solver.eigenvalues()[i]);
      for (int64_t j = 0; j < n; ++j) store(member[2], (i * n) + j, columns(i, j));
    }
    rescale(member[1], exponent);
  };
  for_each_member(call, {working_copy(call, a), values, vectors}, heap_for(a), decompose);
  call.result(transposed(values).as(a.dtype()));
  call.result(transposed(vectors).reshape(with_tail(a.shape(), 0, {2})).as(a.dtype()));
}

/// The principal root of an upper triangular matrix, in place. An eigenvalue within `noise` of 0
/// and to its left is taken as 0.
void take_triangular_root(Eigen::MatrixXcd& t, double noise) {
  for (int64_t j = 0; j < t.cols(); ++j) {
    t(j, j) = t(j, j).real() <= 0 && std::abs(t(j, j)) <= noise ? 0 : std::sqrt(t(j, j));
    for (int64_t i = j - 1; i >= 0; --i) {
      const Complex divisor = t(i, i) + t(j, j);
      t(i, j) = divisor == 0.0 ? 0 : t(i, j) / divisor;
      t.col(j).head(i) -= t(i, j) * t.col(i).head(i);
    }
  }
}

/// The same for a real Schur form. Complex rotations clear its 2 x 2 blocks, and are then undone.
Matrix quasi_triangular_root(const Matrix& form, double noise) {
  Eigen::MatrixXcd t = form.cast<Complex>();
  std::vector<std::pair<int64_t, Eigen::JacobiRotation<Complex>>> rotations;
  for (int64_t k = 0; k + 1 < form.rows(); ++k) {
    if (form(k + 1, k) == 0) continue;
    const double half_gap = (form(k, k) - form(k + 1, k + 1)) / 2;
    const Complex spread =
        std::sqrt(Complex((half_gap * half_gap) + (form(k, k + 1) * form(k + 1, k))));
    Eigen::JacobiRotation<Complex> rotation;
    rotation.makeGivens(half_gap + spread, form(k + 1, k));  // An eigenvector of the block.
    t.applyOnTheLeft(k, k + 1, rotation.adjoint());
    t.applyOnTheRight(k, k + 1, rotation);
    t(k + 1, k) = 0;
    rotations.emplace_back(k, rotation);
  }
  take_triangular_root(t, noise);
  for (const auto& [k, rotation] : rotations) {
    t.applyOnTheLeft(k, k + 1, rotation);
    t.applyOnTheRight(k, k + 1, rotation.adjoint());
  }
  return t.real();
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
    Eigen::RealSchur<Matrix> schur;
    schur.setMaxIterations(most_steps(a)).compute(Matrix(a));
    require(schur.info() == Eigen::Success, "the eigenvalues of matrix {} did not converge",
            member.index);
    const Matrix root = schur.matrixU() * quasi_triangular_root(schur.matrixT(), noise) *
                        schur.matrixU().transpose();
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
