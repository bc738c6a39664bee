// dot, axpy and gemm, as BLAS defines them.
#include "aggregate.hpp"
#include "common/operands/product.hpp"
#include "common/reductions/reductions.hpp"

namespace opdock::aggregate {
namespace {

/// alpha*x + beta*y.
Value combine(double alpha, const Value& x, double beta, const Value& y) {
  return map<Floats>([=]<class T>(T a, T b) { return (T(alpha) * a) + (T(beta) * b); }, x, y);
}

void dot(const Call& call) {
  const int64_t n = count_argument(call, 0, "n");
  const Value x = Buffer(call, 0, "x").first(n);
  const Value y = Buffer(call, 1, "y").first(n);
  const Buffer z(call, 2, "z");
  z.first(1).assign(fold<Floats>(reductions::Dot{}, {x, y}));
  z.store();
}

void axpy(const Call& call) {
  const int64_t n = count_argument(call, 0, "n");
  const Value x = Buffer(call, 0, "x").first(n);
  const Buffer y(call, 1, "y");
  y.first(n).assign(combine(call.param(0, 1), x, 1, y.first(n)));
  y.store();
}

/// A matrix whose rows, or else columns, are contiguous and start `leading` elements apart.
Value matrix(const Buffer& buffer, int64_t rows, int64_t columns, int64_t leading, bool by_rows) {
  const int64_t lines = by_rows ? rows : columns;
  const int64_t length = by_rows ? columns : rows;
  require(leading >= length, "a leading dimension of {} is too small for a {} x {} matrix", leading,
          rows, columns);
  const bool empty = lines == 0 || length == 0;
  return buffer.first(empty ? 0 : checked_sum(checked_product(lines - 1, leading), length))
      .view(0, {rows, columns}, by_rows ? Shape{leading, 1} : Shape{1, leading});
}

void general_product(const Call& call) {
  const int64_t m = count_argument(call, 0, "M");
  const int64_t n = count_argument(call, 1, "N");
  const int64_t k = count_argument(call, 2, "K");
  const auto is = [&](int64_t index, char letter) {
    return call.iarg(index) == letter || call.iarg(index) == letter + ('a' - 'A');
  };
  const bool row_major = is(8, 'C');
  const auto by_rows = [&](int64_t flag) { return row_major != (is(flag, 'T') || is(flag, 'C')); };
  const Value a = matrix(Buffer(call, 0, "A"), m, k, call.iarg(3), by_rows(6));
  const Value b = matrix(Buffer(call, 1, "B"), k, n, call.iarg(4), by_rows(7));
  const Buffer target(call, 2, "C");
  const Value c = matrix(target, m, n, call.iarg(5), row_major);

  // A term whose factor is 0 is not read, so it may hold NaN.
  const double alpha = call.param(0, 1);
  const double beta = call.param(1, 0);
  const Value zero = call.constant(0.0).as(c.dtype());
  c.assign(combine(alpha, alpha == 0 ? zero : product(a, b), beta, beta == 0 ? zero : c));
  target.store();
}

}  // namespace

void add_blas(Ops& ops) {
  ops.op("dot", {Category::aggregate, 1}, dot)
      .updates_inputs()
      .doc("Of the tensors x, y and z, sets z[0] to the sum of x[i]*y[i] for i < n.")
      .params("n")
      .sample("float32[40] float32[37] float32[2] --iargs=37");
  ops.op("axpy", {Category::aggregate, 2}, axpy)
      .updates_inputs()
      .doc("Of the tensors x and y, adds alpha*x[i] to y[i] for i < n.")
      .params("n,alpha=1")
      .sample("float32[40] float32[3,13] --iargs=37 --params=0.5");
  ops.op("gemm", {Category::aggregate, 5}, general_product)
      .updates_inputs()
      .uses("matmul")
      .doc("Of the tensors A, B and C, sets C to alpha*op(A)*op(B) + beta*C. The flags are ASCII")
      .doc("codes: T or C transposes, and the order is row-major for C, else column-major.")
      .params("M,N,K,lda,ldb,ldc,transA,transB,order,alpha=1,beta=0")
      .sample("float32[12] float32[20] float32[15] --iargs=3,5,4,4,4,5,78,84,67 --params=2,1");
}

}  // namespace opdock::aggregate
