// The principal square root of a matrix.
#include "common/formulas/float_format.hpp"
#include "schur.hpp"

namespace opdock::matrix {
namespace {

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

Value sqrtm(const Call& call) {
  const Value x = square_input(call);
  const Value roots = working_copy(call, x);
  // The relative error with which the elements stand for exact ones.
  const double rounding = std::ldexp(1.0, -float_format(x.dtype()).digits);
  const auto take_root = [rounding](const Member& member) {
    Mapped a = member[0];
    if (spoils(a, a)) return;
    const int exponent = normalise(a);
    const double noise = (rounding + (0x1p-50 * double(a.rows()))) * a.norm();
    Schur schur(a, member.index);
    const Eigen::VectorXcd values = schur.triangle.diagonal();
    const bool has_negative = std::any_of(values.begin(), values.end(), [=](Complex value) {
      return value.imag() == 0 && value.real() < -noise;
    });
    take_triangular_root(schur.triangle, noise);
    schur.turn_rows_back(schur.triangle);
    schur.turn_columns_back(schur.triangle);
    const Matrix root = schur.u() * Matrix(schur.triangle.real()) * schur.u().transpose();
    require(!has_negative && (root * root - a).norm() <= std::max(4 * noise, 1e-9 * a.norm()),
            "matrix {} has no real principal square root", member.index);
    a = root;
    rescale(a, exponent / 2);
  };
  for_each_member(call, {roots}, heap_for(x), take_root);
  return roots.as(x.dtype());
}

}  // namespace

void add_sqrtm(Ops& ops) {
  ops.op("sqrtm", sqrtm)
      .doc("The principal square root of each matrix; fails if that is not real.")
      .sample("float32[3,3]=4,1,2,0,5,1,1,1,6");
}

}  // namespace opdock::matrix
