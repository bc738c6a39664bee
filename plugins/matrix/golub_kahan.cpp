// The SVD by reflections to a bidiagonal matrix, and then shifted QR steps on that.
#include "golub_kahan.hpp"

#include <Eigen/Jacobi>

#include "householder.hpp"

namespace opdock::matrix {
namespace {

/// Takes (x, y) to (length, 0).
struct Rotation {
  Rotation(double x, double y) : length(std::hypot(x, y)) {
    if (length == 0) return;
    cosine = x / length;
    sine = y / length;
  }

  void apply(double& x, double& y) const {
    const double turned = (cosine * x) + (sine * y);
    y = (cosine * y) - (sine * x);
    x = turned;
  }

  void apply(Mapped basis, int64_t i, int64_t j) const {
    if (basis.cols() > 0) basis.applyOnTheRight(i, j, Eigen::JacobiRotation<double>(cosine, -sine));
  }

  double length, cosine = 1, sine = 0;
};

/// u b v^T, where b has the diagonal d, and e above it.
struct Bidiagonal {
  Vector d, e;
  Mapped u, v;

  /// `row` and `column` are room for one of each of a.
  void reduce(Mapped a, double* row, double* column) {
    const int64_t n = a.cols();
    for (int64_t k = 0; k < n; ++k) {
      const Vector left = lower_part(a, k, a.rows() - k);
      d[k] = make_reflection(left);
      reflect(left, a, k + 1);
      if (k + 1 == n) break;
      Vector right(row, n - k - 1);
      right = a.row(k).tail(right.size());
      e[k] = make_reflection(right);
      a.row(k).tail(right.size()) = right;
      Vector along(column, a.rows() - k - 1);
      along.setZero();
      for (int64_t j = k + 1; j < n; ++j)
        along += right[j - k - 1] * lower_part(a, j, along.size());
      for (int64_t j = k + 1; j < n; ++j)
        lower_part(a, j, along.size()) -= (2 * right[j - k - 1]) * along;
    }
    if (v.cols() == 0) return;
    u.setIdentity();
    v.setIdentity();
    for (int64_t k = n - 1; k >= 0; --k) {
      reflect(lower_part(a, k, a.rows() - k), u, k);
      Vector right(row, n - k - 1);
      right = a.row(k).tail(right.size());
      reflect(right, v, k + 1);
    }
  }

  void diagonalise() {
    const int64_t n = d.size();
    // A few roundings: between equal singular values, a shift cannot act on anything smaller.
    const double negligible =
        0x1p-50 * std::max(d.cwiseAbs().maxCoeff(), n > 1 ? e.cwiseAbs().maxCoeff() : 0);
    for (int64_t last = n - 1, steps = 0; last > 0; ++steps) {
      require(steps < 100 * n, "the singular values did not converge");
      int64_t first = last;
      while (first > 0 && std::abs(e[first - 1]) > negligible) --first;
      if (first > 0) e[first - 1] = 0;
      int64_t zero = first;
      while (zero < last && std::abs(d[zero]) > negligible) ++zero;
      if (first == last)
        --last;
      else if (zero < last)
        clear_row(zero, last);
      else
        qr_step(first, last);
    }
  }

  void sort() {
    const bool has_vectors = v.cols() > 0;
    for (int64_t k = 0; k < d.size(); ++k) {
      if (d[k] < 0 && has_vectors) v.col(k) = -v.col(k);
      d[k] = std::abs(d[k]);
    }
    for (int64_t k = 0; k < d.size(); ++k) {
      const int64_t largest = std::max_element(d.data() + k, d.data() + d.size()) - d.data();
      std::swap(d[k], d[largest]);
      if (!has_vectors) continue;
      u.col(k).swap(u.col(largest));
      v.col(k).swap(v.col(largest));
    }
  }

 private:
  /// Where d[row] is 0, moves e[row] along its row and out, which splits the matrix there.
  void clear_row(int64_t row, int64_t last) {
    d[row] = 0;
    double stray = std::exchange(e[row], 0);
    for (int64_t k = row + 1; k <= last; ++k) {
      const Rotation rotation(d[k], stray);
      d[k] = rotation.length;
      rotation.apply(u, k, row);
      stray = 0;
      if (k < last) rotation.apply(e[k], stray);
    }
  }

  /// Wilkinson's shift: the eigenvalue of the last 2 x 2 of b^T b that is nearer its corner.
  double shift(int64_t first, int64_t last) const {
    const double above = last - 1 > first ? e[last - 2] : 0;
    const double top = (d[last - 1] * d[last - 1]) + (above * above);
    const double side = d[last - 1] * e[last - 1];
    const double corner = (d[last] * d[last]) + (e[last - 1] * e[last - 1]);
    const double half_gap = (top - corner) / 2;
    return corner -
           (side * side / (half_gap + std::copysign(std::hypot(half_gap, side), half_gap)));
  }

  /// Makes a stray element with the shift, and chases it down the diagonal.
  void qr_step(int64_t first, int64_t last) {
    double lead = (d[first] * d[first]) - shift(first, last);
    double stray = d[first] * e[first];
    for (int64_t k = first; k < last; ++k) {
      const Rotation of_columns(lead, stray);
      if (k > first) e[k - 1] = of_columns.length;
      stray = 0;
      of_columns.apply(d[k], e[k]);
      of_columns.apply(stray, d[k + 1]);
      of_columns.apply(v, k, k + 1);

      const Rotation of_rows(d[k], stray);
      d[k] = of_rows.length;
      stray = 0;
      of_rows.apply(e[k], d[k + 1]);
      if (k + 1 < last) of_rows.apply(stray, e[k + 1]);
      of_rows.apply(u, k, k + 1);
      lead = e[k];
    }
  }
};

}  // namespace

void golub_kahan_svd(const Mapped& a, Mapped s, const Mapped& u, const Mapped& v, double* scratch) {
  const int64_t n = a.cols();
  Bidiagonal b{{s.data(), n}, {scratch, n - 1}, u, v};
  b.reduce(a, scratch + n, scratch + (2 * n));
  b.diagonalise();
  b.sort();
}

}  // namespace opdock::matrix
