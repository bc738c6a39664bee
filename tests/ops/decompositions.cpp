// Decompositions of structured and extreme matrices, judged by their residuals.
#include <cmath>
#include <opdock/opdock.hpp>
#include <random>

#include "support/support.hpp"

namespace opdock::test {
namespace {

struct Matrix {
  Matrix(int64_t height, int64_t width, const std::function<double(int64_t, int64_t)>& element)
      : rows(height), columns(width), elements(height * width) {
    for (int64_t k = 0; k < height * width; ++k) elements[k] = element(k / width, k % width);
  }

  /// A vector becomes a column.
  explicit Matrix(const Tensor& x)
      : rows(x.shape()[0]), columns(x.size() / rows), elements(x.to_vector<double>()) {}

  double operator()(int64_t i, int64_t j) const { return elements[(i * columns) + j]; }
  Tensor tensor() const { return Tensor::of(elements, {rows, columns}); }
  Matrix transposed() const { return Matrix(tensor().permute({1, 0})); }

  double norm() const {
    double total = 0;
    for (const double element : elements) total = std::hypot(total, element);
    return total;
  }

  int64_t rows, columns;
  std::vector<double> elements;
};

Matrix operator*(const Matrix& a, const Matrix& b) {
  const double* left = a.elements.data();
  const double* right = b.elements.data();
  return {a.rows, b.columns, [&](int64_t i, int64_t j) {
            double sum = 0;
            for (int64_t k = 0; k < a.columns; ++k)
              sum += left[(i * a.columns) + k] * right[(k * b.columns) + j];
            return sum;
          }};
}

Matrix operator*(const Matrix& a, double factor) {
  return {a.rows, a.columns, [&](int64_t i, int64_t j) { return a(i, j) * factor; }};
}

Matrix operator+(const Matrix& a, const Matrix& b) {
  return {a.rows, a.columns, [&](int64_t i, int64_t j) { return a(i, j) + b(i, j); }};
}

Matrix identity(int64_t n) {
  return {n, n, [](int64_t i, int64_t j) { return i == j; }};
}

Matrix diagonal(const Matrix& values, int64_t column, int64_t rows, int64_t columns) {
  return {rows, columns, [&](int64_t i, int64_t j) { return i == j ? values(i, column) : 0; }};
}

Matrix upper(const Matrix& a) {
  return {a.rows, a.columns, [&](int64_t i, int64_t j) { return i <= j ? a(i, j) : 0; }};
}

/// True if two matrices differ by no more than rounding, for terms of size `scale`.
Verdict agree(const Matrix& got, const Matrix& want, double scale) {
  return close(got.tensor(), want.tensor(), 0, 1e-12 * scale);
}

Verdict is_orthonormal(const Matrix& q) {
  return agree(q.transposed() * q, identity(q.columns), 1);
}

std::vector<Tensor> run(const char* op, const std::vector<Matrix>& matrices,
                        const Args& args = {}) {
  std::vector<Tensor> inputs(matrices.size());
  std::ranges::transform(matrices, inputs.begin(), &Matrix::tensor);
  return default_registry().at(op).run(inputs, args);
}

Matrix result(const char* op, const std::vector<Matrix>& matrices, const Args& args = {}) {
  return Matrix(run(op, matrices, args)[0]);
}

enum class Kind { dense, binary, one_hot, low_rank, repeated, graded, band, ones, zeros, count };

Matrix structured(Kind kind, int64_t rows, int64_t columns, std::mt19937& random) {
  const auto dense = [&](int64_t height, int64_t width) {
    return Matrix(random_tensor(DType::float64, {height, width}, random()));
  };
  if (kind == Kind::low_rank) return dense(rows, 2) * dense(2, columns);
  const Matrix noise = dense(rows, columns);
  return {rows, columns, [&](int64_t i, int64_t j) -> double {
            switch (kind) {
              case Kind::dense: return noise(i, j);
              case Kind::binary: return noise(i, j) > 0.8;
              case Kind::one_hot: return j == int64_t(std::abs(noise(i, 0)) * double(columns));
              case Kind::repeated: return (i + 1) % columns == j ? 3 : 0;
              case Kind::graded: return noise(i, j) * std::pow(1e-3, i + j);
              case Kind::band: return j == i || j == i + 1;
              default: return kind == Kind::ones;
            }
          }};
}

/// Calls `body(a, scale)` with every kind of matrix in each shape. A scale is a power of 4, so that
/// a * scale and its root are exact, and may be one whose square is out of range.
void for_each_matrix(const std::vector<Shape>& shapes,
                     const std::function<void(const Matrix&, double)>& body) {
  constexpr double scales[] = {1, 0x1p900, 0x1p-700};
  std::mt19937 random(11);
  for (int turn = 0; const Shape& shape : shapes) {
    for (int kind = 0; kind < int(Kind::count); ++kind) {
      const double scale = scales[(kind + turn) % 3];
      BOOST_TEST_CONTEXT("kind " << kind << ", " << shape[0] << " x " << shape[1] << ", " << scale)
      body(structured(Kind(kind), shape[0], shape[1], random), scale);
    }
    ++turn;
  }
}

std::vector<Shape> squares() { return {{1, 1}, {2, 2}, {5, 5}, {16, 16}, {23, 23}, {37, 37}}; }

std::vector<Shape> rectangles() {
  return {{1, 1}, {1, 6}, {7, 3}, {5, 9}, {16, 16}, {40, 17}, {18, 33}, {37, 37}, {60, 2}};
}

/// With a dominant diagonal, which makes it invertible and puts its eigenvalues right of 0.
Matrix shifted(const Matrix& a) { return a + (identity(a.rows) * (1 + (2 * a.norm()))); }

void check_svd(const Matrix& a, double scale, int64_t full) {
  const std::vector<Tensor> parts = run("svd", {a * scale}, {.iargs = {full, 1}});
  const Matrix s = Matrix(parts[0]) * (1 / scale);
  const Matrix u(parts[1]);
  const Matrix v(parts[2]);
  BOOST_TEST(agree(u * diagonal(s, 0, u.columns, v.columns) * v.transposed(), a, a.norm()));
  BOOST_TEST(is_orthonormal(u));
  BOOST_TEST(is_orthonormal(v));
  BOOST_TEST((std::ranges::is_sorted(s.elements, std::greater{}) && s.elements.back() >= 0));
  BOOST_TEST(agree(result("svd", {a * scale}, {.iargs = {0, 0}}) * (1 / scale), s, a.norm()));
}

}  // namespace

BOOST_AUTO_TEST_SUITE(decompositions)

BOOST_AUTO_TEST_CASE(svd_gives_back_the_matrix) {
  for_each_matrix(rectangles(), [](const Matrix& a, double scale) {
    for (const int64_t full : {0, 1}) check_svd(a, scale, full);
  });
}

BOOST_AUTO_TEST_CASE(singular_values_of_one_hot_rows_are_roots_of_the_class_counts) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 100; ++trial) {
    const Matrix a = structured(Kind::one_hot, 64, 64, random);
    std::vector<double> roots(64);
    for (size_t k = 0; k < a.elements.size(); ++k)
      roots[k % 64] = std::hypot(roots[k % 64], a.elements[k]);
    std::ranges::sort(roots, std::greater{});
    BOOST_TEST(close(run("svd", {a}, {.iargs = {0, trial % 2}})[0], Tensor::of(roots), 0, 1e-12));
  }
}

BOOST_AUTO_TEST_CASE(qr_gives_back_the_matrix) {
  for_each_matrix(rectangles(), [](const Matrix& a, double scale) {
    for (const bool full : {false, true}) {
      const std::vector<Tensor> parts = run("qr", {a * scale}, {.bargs = {full}});
      const Matrix q(parts[0]);
      const Matrix r = Matrix(parts[1]) * (1 / scale);
      BOOST_TEST(q.columns == (full ? a.rows : std::min(a.rows, a.columns)));
      BOOST_TEST(is_orthonormal(q));
      BOOST_TEST(agree(r, upper(r), 0));
      BOOST_TEST(agree(q * r, a, a.norm()));
    }
  });
}

BOOST_AUTO_TEST_CASE(lu_gives_back_the_permuted_matrix) {
  for_each_matrix(squares(), [](const Matrix& a, double scale) {
    const std::vector<Tensor> parts = run("lu", {a * scale});
    const Matrix both(parts[0]);
    const Shape order = parts[1].to_vector<int64_t>();
    const Matrix lower(a.rows, a.rows,
                       [&](int64_t i, int64_t j) { return i > j ? both(i, j) : i == j; });
    const Matrix permuted(a.rows, a.rows, [&](int64_t i, int64_t j) { return a(order[i], j); });
    BOOST_TEST(agree(lower * (upper(both) * (1 / scale)), permuted, a.norm()));
  });
}

BOOST_AUTO_TEST_CASE(cholesky_gives_back_the_matrix) {
  for_each_matrix(squares(), [](const Matrix& factor, double scale) {
    const Matrix a = (factor * factor.transposed()) + (identity(factor.rows) * 1e-6);
    const Matrix lower = result("cholesky", {a * scale}) * (1 / std::sqrt(scale));
    BOOST_TEST(agree(lower.transposed(), upper(lower.transposed()), 0));
    BOOST_TEST(agree(lower * lower.transposed(), a, a.norm()));
  });
}

BOOST_AUTO_TEST_CASE(determinants_are_products_of_singular_values) {
  for_each_matrix(squares(), [](const Matrix& part, double scale) {
    const Matrix a = shifted(part);
    double logarithm = 0;
    for (const double value : result("svd", {a}, {.iargs = {0, 0}}).elements)
      logarithm += std::log(value);
    const double growth = double(a.rows) * std::log(scale);
    const auto is = [](const char* op, const Matrix& x, double want) {
      return close(run(op, {x})[0], Tensor::scalar(want), 1e-11, 1e-12);
    };
    BOOST_TEST(is("matrix_determinant", a, std::exp(logarithm)));
    BOOST_TEST(is("log_matrix_determinant", a * -scale, logarithm + growth));
    BOOST_TEST(is("logdet", a * a.transposed() * scale, (2 * logarithm) + growth));
  });
}

BOOST_AUTO_TEST_CASE(solutions_and_inverses_meet_their_equations) {
  for_each_matrix(squares(), [](const Matrix& part, double scale) {
    const Matrix a = shifted(part);
    const Matrix b(random_tensor(DType::float64, {a.rows, 3}, 5));
    BOOST_TEST(agree(a * (result("matrix_inverse", {a * scale}) * scale), identity(a.rows), 1));
    BOOST_TEST(agree(a * result("solve", {a * scale, b * scale}), b, 1));
    const Matrix x = result("triangular_solve", {a * scale, b * scale}, {.bargs = {false}});
    BOOST_TEST(agree(upper(a) * x, b, 1));
  });
}

BOOST_AUTO_TEST_CASE(least_squares_meet_the_normal_equations) {
  for_each_matrix(rectangles(), [](const Matrix& a, double scale) {
    const Matrix b(random_tensor(DType::float64, {a.rows, 2}, 5));
    const Matrix x = result("lstsq", {a, b * scale}, {.params = {0.25}}) * (1 / scale);
    BOOST_TEST(agree((a.transposed() * (a * x)) + (x * 0.25), a.transposed() * b,
                     1 + (a.norm() * a.norm())));
  });
}

BOOST_AUTO_TEST_CASE(eigenvectors_are_stretched_by_their_eigenvalues) {
  std::vector<Shape> shapes = squares();
  shapes.resize(200, {6, 6});  // A few in a hundred of the sparse ones are hard.
  for_each_matrix(shapes, [](const Matrix& a, double scale) {
    const int64_t n = a.rows;
    const std::vector<Tensor> parts = run("eig", {a * scale});
    const Matrix values = Matrix(parts[0]) * (1 / scale);
    const Matrix real(parts[1].slice(2, 0, 1));
    const Matrix imaginary(parts[1].slice(2, 1, 1));
    const Matrix x = diagonal(values, 0, n, n);
    const Matrix y = diagonal(values, 1, n, n);
    BOOST_TEST(agree((a * real) + (imaginary * y), real * x, a.norm()));
    BOOST_TEST(agree(a * imaginary, (real * y) + (imaginary * x), a.norm()));
    BOOST_TEST(std::abs(std::hypot(real.norm(), imaginary.norm()) - std::sqrt(n)) < 1e-12);
    double surplus = 0;
    for (int64_t i = 0; i < n; ++i) surplus += a(i, i) - values(i, 0);
    BOOST_TEST(std::abs(surplus) <= 1e-12 * a.norm());
  });
}

BOOST_AUTO_TEST_CASE(eigenvalues_do_not_depend_on_the_units_of_the_axes) {
  const Matrix a(random_tensor(DType::float64, {6, 6}, 1));
  const Matrix in_other_units(6, 6,
                              [&](int64_t i, int64_t j) { return a(i, j) * std::pow(1e9, j - i); });
  const auto real_parts = [](const Matrix& x) {
    std::vector<double> parts = run("eig", {x})[0].slice(1, 0, 1).to_vector<double>();
    std::ranges::sort(parts);
    return Tensor::of(parts);
  };
  BOOST_TEST(close(real_parts(in_other_units), real_parts(a), 0, 1e-10));
}

BOOST_AUTO_TEST_CASE(square_roots_square_to_the_matrix) {
  for_each_matrix(squares(), [](const Matrix& part, double scale) {
    for (const Matrix& a : {shifted(part), part * part.transposed()}) {
      const Matrix root = result("sqrtm", {a * scale}) * (1 / std::sqrt(scale));
      BOOST_TEST(agree(root * root, a, a.norm()));
    }
  });
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace opdock::test
