// The singular value decomposition, by Eigen in float64.
#include <Eigen/SVD>

#include "matrix.hpp"

namespace opdock::matrix {
namespace {

/// Decomposes column-major matrices. With no vectors wanted, u and v have no columns.
struct Svd {
  int64_t count, rows, columns, u_columns, v_columns;
  unsigned options;

  void operator()(const Run& run, const double* x, double* s, double* u, double* v) const {
    run.parallel_for(count, 8 * factoring_cost(rows * columns), [&](int64_t begin, int64_t end) {
      for (int64_t index = begin; index < end; ++index)
        decompose(x + (index * rows * columns), s + (index * std::min(rows, columns)),
                  u + (index * rows * u_columns), v + (index * columns * v_columns));
    });
  }

  void decompose(const double* x, double* s, double* u, double* v) const {
    const Eigen::BDCSVD<Eigen::MatrixXd> svd(Eigen::Map<const Eigen::MatrixXd>(x, rows, columns),
                                             options);
    const bool found = svd.info() == Eigen::Success;  // Not so if x holds NaN or an infinity.
    const auto store = [found](const auto& result, double* to) {
      for (int64_t i = 0; i < result.size(); ++i)
        to[i] = found ? result.data()[i] : std::numeric_limits<double>::quiet_NaN();
    };
    store(svd.singularValues(), s);
    if (options == 0) return;
    store(svd.matrixU(), u);
    store(svd.matrixV(), v);
  }
};

void svd(const Call& call) {
  const Value x = expect_rank_from(expect_float(call.input(0), "the matrix"), 2, "the matrix");
  const bool full = call.iarg(0, 0) != 0;
  const bool vectors = call.iarg(1, 0) != 0;
  const int64_t rows = x.dim(-2);
  const int64_t columns = x.dim(-1);
  const int64_t rank = std::min(rows, columns);
  // The identity is the answer for a matrix with no elements.
  const auto basis = [&](int64_t size) {
    const int64_t kept = full ? size : rank;
    return diagonal_matrices(call, call.constant(1.0),
                             with_tail(x.shape(), 2, {vectors ? kept : 0, size}));
  };
  const Value s = call.allocate(DType::float64, with_tail(x.shape(), 2, {rank}));
  const Value u = basis(rows);
  const Value v = basis(columns);
  const unsigned options =
      full ? Eigen::ComputeFullU | Eigen::ComputeFullV : Eigen::ComputeThinU | Eigen::ComputeThinV;
  if (rank > 0)
    call.run({transposed(x)}, {s, u, v},
             Svd{batch_size(x), rows, columns, u.dim(-2), v.dim(-2), vectors ? options : 0});
  call.result(s.as(x.dtype()));
  if (!vectors) return;
  call.result(transposed(u).as(x.dtype()));
  call.result(transposed(v).as(x.dtype()));
}

}  // namespace

void add_svd(Ops& ops) {
  ops.op("svd", svd)
      .doc("The singular values s, descending, and if asked u and v with x = u diag(s) v^T.")
      .params("full_matrices=0,compute_uv=0")
      .sample("float32[2,4,3] --iargs=0,0")
      .sample("float64[20,18] --iargs=1,1");
}

}  // namespace opdock::matrix
