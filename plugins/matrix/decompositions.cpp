// LU and Cholesky factors, and what is computed from them, by Eigen.
#include <Eigen/Cholesky>
#include <Eigen/LU>
#include <numbers>

#include "batches.hpp"

namespace opdock::matrix {
namespace {

using InPlace = Eigen::Ref<Matrix>;
using Lu = Eigen::PartialPivLU<InPlace>;

/// fraction * 2^exponent, so that a product cannot overflow on its way.
struct LongProduct {
  void multiply(double factor) {
    int of_factor = 0;
    int of_product = 0;
    fraction = std::frexp(fraction * std::frexp(factor, &of_factor), &of_product);
    exponent += of_factor + of_product;
  }
  double value() const { return std::scalbln(fraction, exponent); }
  double log_of_size() const {
    return std::log(2 * std::abs(fraction)) + (double(exponent - 1) * std::numbers::ln2);
  }

  double fraction = 0.5;
  int64_t exponent = 1;
};

LongProduct diagonal_product(const InPlace& matrix) {
  LongProduct product;
  for (int64_t k = 0; k < matrix.rows(); ++k) product.multiply(matrix(k, k));
  return product;
}

Mapped mapped(InPlace& matrix) { return {matrix.data(), matrix.rows(), matrix.cols()}; }

LongProduct determinant(InPlace& matrix) {
  const int64_t exponent = make_headroom(mapped(matrix));
  const double sign = matrix.size() == 0 ? 1 : double(Lu(matrix).permutationP().determinant());
  LongProduct product = diagonal_product(matrix);
  product.multiply(sign);
  product.exponent += exponent * matrix.rows();
  return product;
}

void factor_by_cholesky(int64_t index, InPlace& matrix) {
  require(Eigen::LLT<InPlace>(matrix).info() == Eigen::Success,
          "matrix {} is not positive definite", index);
}

/// An op that gives `measure(index, matrix)` of each square matrix.
template <class Measure>
Value measure_each(const Call& call, Measure measure) {
  const Value a = square_input(call);
  const Value result = working_matrices(call, with_tail(a.shape(), 2, {1, 1}));
  for_each_member(call, {working_copy(call, a), result}, 0, [=](const Member& member) {
    Mapped matrix = member[0];
    InPlace in_place(matrix);
    member[1](0, 0) = measure(member.index, in_place);
  });
  return result.reshape(with_tail(a.shape(), 2, {})).as(a.dtype());
}

Value matrix_determinant(const Call& call) {
  return measure_each(call, [](int64_t, InPlace& matrix) { return determinant(matrix).value(); });
}

Value log_matrix_determinant(const Call& call) {
  return measure_each(call,
                      [](int64_t, InPlace& matrix) { return determinant(matrix).log_of_size(); });
}

Value logdet(const Call& call) {
  return measure_each(call, [](int64_t index, InPlace& matrix) {
    factor_by_cholesky(index, matrix);
    return 2 * diagonal_product(matrix).log_of_size();
  });
}

void lu(const Call& call) {
  const Value a = square_input(call);
  const Value factors = working_copy(call, a);
  const Value order = working_matrices(call, with_tail(a.shape(), 1, {1}));
  for_each_member(call, {factors, order}, 0, [](const Member& member) {
    Mapped matrix = member[0];
    InPlace in_place(matrix);
    const Lu factored(in_place);
    for (int64_t row = 0; row < matrix.rows(); ++row)
      member[1](factored.permutationP().indices()[row], 0) = double(row);
  });
  call.result(factors.as(a.dtype()));
  call.result(order.reshape(with_tail(a.shape(), 1, {})).as(DType::int64));
}

Value cholesky(const Call& call) {
  const Value a = square_input(call);
  const Value factors = working_copy(call, a);
  for_each_member(call, {factors}, 0, [](const Member& member) {
    Mapped matrix = member[0];
    InPlace in_place(matrix);
    factor_by_cholesky(member.index, in_place);
    in_place.triangularView<Eigen::StrictlyUpper>().setZero();
  });
  return factors.as(a.dtype());
}

enum class Structure { general, lower, upper };

void solve_in_place(Structure structure, int64_t index, InPlace& a, InPlace& b) {
  const int exponent =
      structure == Structure::general ? make_headroom(mapped(b)) - make_headroom(mapped(a)) : 0;
  if (structure == Structure::general) {
    b = Lu(a).permutationP() * b;
    a.triangularView<Eigen::UnitLower>().solveInPlace(b);
  }
  require((a.diagonal().array() != 0).all(), "matrix {} is singular", index);
  if (structure == Structure::lower) {
    a.triangularView<Eigen::Lower>().solveInPlace(b);
  } else {
    a.triangularView<Eigen::Upper>().solveInPlace(b);
  }
  if (exponent != 0) rescale(mapped(b), exponent);
}

/// The x of a x = b, in the type of a. Batches broadcast.
Value solution(const Call& call, Structure structure, const Value& a, const Value& b) {
  const auto [matrices, sides] = systems(a, b);
  if (batch_size(a) == 1 && batch_size(sides) > 1 && sides.size() > 0) {  // Factor it just once.
    const Value columns = sides.move_axis(-2, 0);
    const int64_t n = columns.dim(0);
    return solution(call, structure, a.reshape({n, n}), columns.reshape({n, columns.size() / n}))
        .reshape(columns.shape())
        .move_axis(0, -2);
  }
  const Value x = working_copy(call, sides);
  if (x.size() > 0)
    for_each_member(call, {working_copy(call, matrices), x}, 0, [=](const Member& member) {
      Mapped matrix = member[0];
      Mapped unknowns = member[1];
      InPlace left(matrix);
      InPlace right(unknowns);
      solve_in_place(structure, member.index, left, right);
    });
  return x.as(a.dtype());
}

Value matrix_inverse(const Call& call) {
  const Value a = square_input(call);
  return solution(call, Structure::general, a,
                  diagonal_matrices(call, call.constant(1.0), a.shape()));
}

Value solve(const Call& call) {
  const Value a = square_input(call);
  return solution(call, Structure::general, call.barg(0, false) ? transposed(a) : a, call.input(1));
}

Value triangular_solve(const Call& call) {
  const Value a = square_input(call);
  const bool adjoint = call.barg(1, false);
  const Structure structure = call.barg(0, true) != adjoint ? Structure::lower : Structure::upper;
  return solution(call, structure, adjoint ? transposed(a) : a, call.input(1));
}

}  // namespace

void add_decompositions(Ops& ops) {
  ops.op("matrix_determinant", matrix_determinant)
      .doc("The determinant of each square matrix.")
      .sample("float32[2,3,3]");
  ops.op("log_matrix_determinant", log_matrix_determinant)
      .doc("ln |det x| of each square matrix.")
      .sample("float32[2,3,3]");
  ops.op("logdet", logdet)
      .doc("ln det x of each positive definite matrix, from its lower triangle.")
      .sample("float32[3,3]=4,1,2,1,5,1,2,1,6");
  ops.op("matrix_inverse", matrix_inverse)
      .doc("The inverse of each square matrix; fails on a zero pivot.")
      .sample("float32[3,3]=1,2,0,4,1,3,0,2,5");
  ops.op("cholesky", cholesky)
      .doc("The lower triangular L with x = L L^T, from the lower triangle of x.")
      .sample("float32[3,3]=4,1,2,1,5,1,2,1,6");
  ops.op("lu", lu)
      .doc("L (less its unit diagonal) and U in one matrix, and the row order p with x[p] = L U.")
      .sample("float32[2,4,4]");
  ops.op("solve", solve)
      .doc("The x of a x = b; fails on a zero pivot.")
      .params("adjoint=false")
      .sample("float32[3,3]=1,2,0,4,1,3,0,2,5 float32[2,3,4]");
  ops.op("triangular_solve", triangular_solve)
      .doc("The x of a x = b, using one triangle of a.")
      .params("lower=true,adjoint=false")
      .sample("float32[2,3,3] float32[2,3,4] --bargs=true,true");
}

}  // namespace opdock::matrix
