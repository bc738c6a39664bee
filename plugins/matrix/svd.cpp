// The singular value decomposition. Eigen 3.4.0's BDCSVD is not used, since it reports success with
// wrong values for many sparse matrices, and its JacobiSVD is too slow for large ones.
#include <Eigen/SVD>

#include "golub_kahan.hpp"

namespace opdock::matrix {
namespace {

/// With fewer columns than this, ND4J uses Jacobi's method, which decides the signs of u and v.
/// Eigen's makes several copies of the matrix, so it is not for very tall ones.
constexpr int64_t few_columns = 16;
constexpr int64_t most_jacobi_rows = 1 << 14;

void jacobi_svd(const Mapped& a, Mapped s, Mapped u, Mapped v, bool full) {
  const unsigned vectors =
      full ? Eigen::ComputeFullU | Eigen::ComputeFullV : Eigen::ComputeThinU | Eigen::ComputeThinV;
  const Eigen::JacobiSVD<Matrix> svd(a, u.size() > 0 ? vectors : 0);
  s = svd.singularValues();
  if (u.size() == 0) return;
  u = svd.matrixU();
  v = svd.matrixV();
}

void svd(const Call& call) {
  const Value x = float_matrices(call.input(0));
  const bool full = call.iarg(0, 0) != 0;
  const bool vectors = call.iarg(1, 0) != 0;
  const bool by_jacobi = x.dim(-1) < few_columns && x.dim(-2) <= most_jacobi_rows;
  const bool is_turned = !by_jacobi && x.dim(-2) < x.dim(-1);
  const Value a = is_turned ? transposed(x) : x;
  const int64_t rows = a.dim(-2);
  const int64_t columns = a.dim(-1);
  const int64_t rank = std::min(rows, columns);
  const auto basis = [&](int64_t size) {
    const Value matrices = working_matrices(call, with_tail(x.shape(), 2,
                                                            {size, !vectors ? 0
                                                                   : full   ? size
                                                                            : rank}));
    // The identity is the answer for a matrix with no elements.
    if (rank == 0) matrices.assign(diagonal_matrices(call, call.constant(1.0), matrices.shape()));
    return matrices;
  };
  const Value s = working_matrices(call, with_tail(x.shape(), 2, {rank, 1}));
  const Value u = basis(rows);
  const Value v = basis(columns);
  const auto decompose = [=](const Member& member) {
    if (spoils(member[0], member[1], member[2], member[3])) return;
    const int exponent = normalise(member[0]);
    if (by_jacobi)
      jacobi_svd(member[0], member[1], member[2], member[3], full);
    else
      golub_kahan_svd(member[0], member[1], member[2], member[3], member.scratch);
    rescale(member[1], exponent);
  };
  if (s.size() > 0) {
    const int64_t scratch = by_jacobi ? checked_product(rows, (3 * columns) + u.dim(-1))
                                      : golub_kahan_scratch(rows, columns);
    for_each_member(call, {working_copy(call, a), s, u, v}, scratch, decompose);
  }
  call.result(s.reshape(with_tail(x.shape(), 2, {rank})).as(x.dtype()));
  if (!vectors) return;
  call.result((is_turned ? v : u).as(x.dtype()));
  call.result((is_turned ? u : v).as(x.dtype()));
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
