#include <algorithm>
#include <opdock/plugin.hpp>

#include "common/kernels/gemm.hpp"
#include "common/operands/layer.hpp"
#include "common/operands/product.hpp"
#include "common/operands/views.hpp"
#include "common/operands/zero_points.hpp"

namespace opdock {
namespace {

struct Scale {
  static constexpr Algebra algebra = Algebra::affine;
  double factor;
  template <class T>
  T operator()(T x) const {
    return x * static_cast<T>(factor);
  }
};

struct Rectify {
  static constexpr Algebra algebra = Algebra::clamp;
  template <class T>
  T operator()(T x) const {
    return x < 0 ? 0 : x;
  }
};

/// With the last two axes swapped, if `flag` is set. A vector stays as it is.
Value transposed_if(int64_t flag, const Value& x) {
  return flag != 0 && x.rank() >= 2 ? x.move_axis(-1, -2) : x;
}

OPDOCK_PREPARING Value matmul(const Call& call) {
  const Value a = transposed_if(call.iarg(0, 0), call.input(0));
  const Value b = transposed_if(call.iarg(1, 0), call.input(1));
  Value c = gemm::matmul(call, a, b);
  if (const double alpha = call.param(0, 1); alpha != 1) {
    require(is_float(c.dtype()), "alpha must be 1 for {}, but is {}", c.dtype(), alpha);
    c = map<Floats>(Scale{alpha}, c);
  }
  return transposed_if(call.iarg(2, 0), c.as(result_type({a, b})));
}

OPDOCK_PREPARING Value integer_matmul(const Call& call) {
  const Value b = call.input(1);
  const gemm::Quantisation zeros = zero_points(call, b.rank() > 1 ? b.dim(-1) : 1);
  return gemm::matmul(call, call.input(0), b, &zeros);
}

/// ND4J reads each matrix as if it were column-major, whatever its layout. This goes by the shapes.
/// The betas scale results that start as zeros, and so play no part.
OPDOCK_PREPARING void batched_gemm(const Call& call) {
  const int64_t count = (call.input_count() - 2) / 2;
  require(count > 0 && call.input_count() % 2 == 0,
          "needs alphas, betas and two lists of matrices of one length, but got {} inputs",
          call.input_count());
  const Value alphas = call.input(0).reshape({call.input(0).size()}).broadcast({count});
  const auto operand = [&](int64_t side, int64_t k) {
    constexpr int64_t cblas_no_transpose = 111;
    const Value x = call.input(2 + (side * count) + k);
    require(x.rank() == 2 && is_float(x.dtype()),
            "needs matrices of floats, but got {} of shape {}", x.dtype(), x.shape());
    return transposed_if(call.iarg(side, 0) == cblas_no_transpose ? 0 : call.iarg(side, 0), x);
  };
  for (int64_t k = 0; k < count; ++k) {
    const Value a = operand(0, k);
    const Value c = product(a, operand(1, k));
    const Value alpha = alphas.slice(0, k, 1).as(c.dtype());
    call.result(map<Floats>(std::multiplies<>{}, c, alpha).as(a.dtype()));
  }
}

/// x·w + b, in the type in which it is computed.
OPDOCK_PREPARING Value dense_layer(const Call& call, int64_t transpose_x, int64_t transpose_w,
                                   int64_t transpose_y) {
  const Value x = transposed_if(transpose_x, call.input(0));
  const Value w = transposed_if(transpose_w, call.input(1));
  require(x.rank() >= 2 && w.rank() == 2, "x and w must be matrices, but have shapes {} and {}",
          x.shape(), w.shape());
  return add_bias(transposed_if(transpose_y, product(x, w)), call.input(2));
}

OPDOCK_PREPARING Value xw_plus_b(const Call& call) {
  const Shape flags = call.iargs();
  const Value y = flags.size() >= 3 ? dense_layer(call, flags[0], flags[1], flags[2])
                                    : dense_layer(call, 0, call.iarg(0, 0), 0);
  return y.as(result_type({call.input(0), call.input(1)}));
}

OPDOCK_PREPARING Value relu_layer(const Call& call) {
  const Value y = map<Floats>(Rectify{}, dense_layer(call, 0, 0, 0));
  return y.as(result_type({call.input(0), call.input(1)}));
}

/// The axes of x that follow their count in integer argument `at`.
Shape listed_axes(const Call& call, int64_t at, const Value& x) {
  const int64_t count = call.iarg(at);
  require(count >= 0 && count <= x.rank(), "cannot sum over {} axes of {}", count, x.shape());
  Shape axes;
  for (int64_t i = 1; i <= count; ++i) {
    const int64_t axis = normalize_axis(call.iarg(at + i), x.rank());
    require(std::ranges::count(axes, axis) == 0, "axis {} of {} is listed twice", axis, x.shape());
    axes.push_back(axis);
  }
  return axes;
}

/// x with `axes` moved, in that order, to the front or the back.
Value with_axes_at(bool front, const Shape& axes, const Value& x) {
  Shape order;
  for (int64_t axis = 0; axis < x.rank(); ++axis)
    if (std::ranges::count(axes, axis) == 0) order.push_back(axis);
  order.insert(front ? order.begin() : order.end(), axes.begin(), axes.end());
  return x.permute(order);
}

OPDOCK_PREPARING Value tensormmul(const Call& call) {
  const Value a = call.input(0);
  const Value b = call.input(1);
  const Shape a_axes = listed_axes(call, 0, a);
  const Shape b_axes = listed_axes(call, 1 + std::ssize(a_axes), b);
  require(std::ranges::equal(a_axes, b_axes,
                             [&](int64_t i, int64_t j) { return a.dim(i) == b.dim(j); }),
          "axes {} of {} do not match axes {} of {}", a_axes, a.shape(), b_axes, b.shape());
  return gemm::contract(call, with_axes_at(false, a_axes, a), with_axes_at(true, b_axes, b),
                        std::ssize(a_axes))
      .as(result_type({a, b}));
}

OPDOCK_PREPARING Value trace(const Call& call) {
  const Value x = call.input(0);
  require(x.rank() >= 2, "x must have rank 2 or more, but has shape {}", x.shape());
  const Value diagonal = diagonals(x);
  const Value ones = call.constant(1.0F).as(x.dtype()).broadcast({diagonal.dim(-1)});
  return gemm::contract(call, diagonal, ones, 1).as(x.dtype());
}

}  // namespace
}  // namespace opdock

OPDOCK_PLUGIN("linalg", "1.0", ops) {
  ops.op("matmul", &opdock::matmul)
      .alias("mmul,mMul,gemm,gemv,dot")
      .doc("alpha * a @ b, with vectors and batches as in NumPy; flags swap the last two axes")
      .attribute("transpose_a", 0)
      .attribute("transpose_b", 0)
      .attribute("transpose_result", 0)
      .attribute("alpha", 1.0)
      .sample("float32[7,19] float32[19,70]")
      .sample("float64[2,1,5,3] float64[3,4,5] --iargs=1,1,1 --params=0.5")
      .sample("int32[3,4] int32[4]");
  ops.op("integer_matmul", &opdock::integer_matmul)
      .doc(
          "(a - x) @ (b - y) as int32, for 8-bit inputs (a, b, x, y); y may have one for each "
          "column")
      .sample("uint8[7,19] int8[19,70] uint8[]=3 int8[70]");
  ops.op("batched_gemm", &opdock::batched_gemm)
      .doc("alpha * a @ b for each pair, for inputs (alphas, betas, each a..., each b...)")
      .attribute("transpose_a", 0)
      .attribute("transpose_b", 0)
      .uses("matmul")
      .sample("float32[2] float32[2] float32[3,4] float32[3,4] float32[4,5] float32[4,5]");
  ops.op("xw_plus_b", &opdock::xw_plus_b)
      .doc("x @ w + b; a lone integer argument is transpose_w")
      .attribute("transpose_x", 0)
      .attribute("transpose_w", 0)
      .attribute("transpose_result", 0)
      .uses("matmul")
      .sample("float32[5,3] float32[3,20] float32[20]");
  ops.op("relu_layer", &opdock::relu_layer)
      .doc("max(x @ w + b, 0)")
      .uses("matmul")
      .sample("float32[5,3] float32[3,20] float32[20]");
  ops.op("tensormmul", &opdock::tensormmul)
      .alias("tensordot")
      .doc("the sum of products over pairs of axes of a and b, as NumPy's tensordot")
      .params("count,a_axes...,count,b_axes...")
      .sample("float32[2,3,4] float32[4,5,2] --iargs=2,0,2,2,2,0");
  ops.op("trace", &opdock::trace)
      .doc("the sum of the diagonal of the last two axes")
      .sample("float32[2,3,4]");
}
