// Householder reflections I - 2 u u^T, each held as its unit vector u, or as zeros for none.
#pragma once

#include <Eigen/Core>
#include <cmath>

namespace opdock::matrix {

using Vector = Eigen::Map<Eigen::VectorXd>;

/// Replaces x with the u that reflects it onto its first axis, on the positive side or the
/// negative, and returns where it lands. An x that lies on that axis stays. Eigen's cannot choose
/// the side.
inline double make_reflection(Vector x, bool is_positive = true) {
  const double given = x[0];
  const double scale = x.cwiseAbs().maxCoeff();
  if (scale > 0) x /= scale;
  const double tail = x.tail(x.size() - 1).squaredNorm();
  if (tail < 0x1p-500) {
    x.setZero();
    return given;
  }
  const double norm = std::sqrt((x[0] * x[0]) + tail);
  const double target = is_positive ? norm : -norm;
  // x[0] - target, with no cancellation.
  x[0] = x[0] * target > 0 ? -tail / (x[0] + target) : x[0] - target;
  x /= std::sqrt((x[0] * x[0]) + tail);
  return target * scale;
}

/// The last `count` elements of a column.
inline Vector lower_part(Eigen::Map<Eigen::MatrixXd> matrix, int64_t column, int64_t count) {
  return {&matrix(matrix.rows() - count, column), count};
}

/// Reflects the last rows of `matrix`, as many as u has elements, in the columns from `first` on.
inline void reflect(const Vector& u, const Eigen::Map<Eigen::MatrixXd>& matrix, int64_t first) {
  for (int64_t column = first; column < matrix.cols(); ++column) {
    Vector x = lower_part(matrix, column, u.size());
    x -= (2 * u.dot(x)) * u;
  }
}

}  // namespace opdock::matrix
