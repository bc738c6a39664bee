// LU and Cholesky factors, and what is computed from them, by Eigen in float64. Kernels read and
// write transposed views, so that they see the column-major matrices for which Eigen is compiled.
#include <Eigen/Cholesky>
#include <Eigen/LU>

#include "matrix.hpp"

namespace opdock::matrix {
namespace {

using Matrix = Eigen::MatrixXd;
using InPlace = Eigen::Ref<Matrix>;
using Lu = Eigen::PartialPivLU<InPlace>;

Value square_input(const Call& call) {
  const Value a = expect_rank_from(expect_float(call.input(0), "the matrix"), 2, "the matrix");
  require(a.dim(-1) == a.dim(-2), "the matrix must be square, but has shape {}", a.shape());
  return a;
}

/// A column-major float64 copy, for a kernel to work on in place.
Value working_copy(const Call& call, const Value& matrices) {
  const Value copy = transposed(call.allocate(DType::float64, transposed(matrices).shape()));
  copy.assign(matrices);
  return copy;
}

/// Calls `work(run, index, matrix)` on each of `squares`, a working copy that is its first write.
template <class Work>
void for_each_matrix(const Call& call, const Value& squares, std::vector<Value> more, Work work) {
  more.insert(more.begin(), squares);
  const int64_t count = batch_size(squares);
  const int64_t n = squares.dim(-1);
  call.run({}, more, [=](const Run& run, double* data) {
    run.parallel_for(count, factoring_cost(n * n), [&](int64_t begin, int64_t end) {
      for (int64_t index = begin; index < end; ++index) {
        Eigen::Map<Matrix> matrix(data + (index * n * n), n, n);
        InPlace in_place(matrix);
        work(run, index, in_place);
      }
    });
  });
}

Value matrix_determinant(const Call& call) {
  const Value a = square_input(call);
  const Value result = call.allocate(DType::float64, with_tail(a.shape(), 2, {}));
  for_each_matrix(call, working_copy(call, a), {result},
                  [](const Run& run, int64_t index, InPlace& matrix) {
                    run.out<double>(1)[index] = matrix.size() == 0 ? 1 : Lu(matrix).determinant();
                  });
  return result.as(a.dtype());
}

void lu(const Call& call) {
  const Value a = square_input(call);
  const Value factors = working_copy(call, a);
  const Value order = call.allocate(DType::int64, with_tail(a.shape(), 1, {}));
  for_each_matrix(call, factors, {order}, [](const Run& run, int64_t index, InPlace& matrix) {
    const Lu factored(matrix);
    int64_t* sources = run.out<int64_t>(1) + (index * matrix.rows());
    for (int64_t row = 0; row < matrix.rows(); ++row)
      sources[factored.permutationP().indices()[row]] = row;
  });
  call.result(factors.as(a.dtype()));
  call.result(order);
}

Value cholesky(const Call& call) {
  const Value a = square_input(call);
  const Value factors = working_copy(call, a);
  for_each_matrix(call, factors, {}, [](const Run&, int64_t index, InPlace& matrix) {
    require(Eigen::LLT<InPlace>(matrix).info() == Eigen::Success,
            "matrix {} is not positive definite", index);
    matrix.triangularView<Eigen::StrictlyUpper>().setZero();
  });
  return factors.as(a.dtype());
}

enum class Structure { general, lower, upper };

void solve_in_place(Structure structure, int64_t index, InPlace& a, InPlace& b) {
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
}

/// The x of a x = b, in the type of a. Batches broadcast.
Value solution(const Call& call, Structure structure, const Value& a, const Value& b) {
  const int64_t n = a.dim(-1);
  require(b.rank() >= 2 && b.dim(-2) == n,
          "the right-hand side must be matrices of {} rows, but has shape {}", n, b.shape());
  const int64_t columns = b.dim(-1);
  const Shape batch = broadcast_shapes(with_tail(a.shape(), 2, {}), with_tail(b.shape(), 2, {}));
  const Value x = working_copy(call, b.broadcast(with_tail(batch, 0, {n, columns})));
  for_each_matrix(call, working_copy(call, a.broadcast(with_tail(batch, 0, {n, n}))), {x},
                  [=](const Run& run, int64_t index, InPlace& matrix) {
                    Eigen::Map<Matrix> sides(run.out<double>(1) + (index * n * columns), n,
                                             columns);
                    InPlace in_place(sides);
                    if (columns > 0) solve_in_place(structure, index, matrix, in_place);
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
