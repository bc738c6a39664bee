// ONNX's matrix products and determinant, and the plugin itself.
#include "common/operands/product.hpp"
#include "einsum.hpp"

namespace opdock::onnx {
namespace {

OPDOCK_PREPARING Value matmul(const Call& call) {
  return call.invoke("matmul", {call.input(0), input_like(call, 1)});
}

/// Integers are scaled in float64.
OPDOCK_PREPARING Value scaled(const Value& x, double factor) {
  if (factor == 1) return x;
  const Value real = as_float(x);
  return Call(x.call()).invoke("multiply", {real, number_like(real, factor)});
}

OPDOCK_PREPARING Value gemm(const Call& call) {
  const auto operand = [&](int64_t index, const char* transposed) {
    const Value x = expect_rank(input_like(call, index), 2, "a factor");
    return flag(call, transposed) ? x.permute({1, 0}) : x;
  };
  Value y = scaled(product(operand(0, "transA"), operand(1, "transB")), real(call, "alpha"));
  if (call.optional_input(2) && real(call, "beta") != 0) {
    const Value c = scaled(widened(input_like(call, 2)), real(call, "beta"));
    y = call.invoke("add", {y, c.broadcast(y.shape())});
  }
  return y.as(call.input(0).dtype());
}

OPDOCK_PREPARING void add_products(Ops& ops) {
  add(ops, "MatMul", "a, b", matmul, "a @ b, with vectors and batches as in NumPy.")
      .uses("matmul")
      .sample("float32[2,7,19] float32[19,20]");
  add(ops, "Gemm", "a, b, c?", gemm, "alpha * a @ b + beta * c, with a and b perhaps transposed.")
      .attribute("alpha", 1.0)
      .attribute("beta", 1.0)
      .attribute("transA", 0)
      .attribute("transB", 0)
      .attribute("broadcast", 0)
      .uses("matmul", "multiply", "add")
      .sample("float32[7,19] float32[20,19] float32[20] --attr=transB=1 --attr=alpha=0.5");
  add(
      ops, "Det", "x",
      +[](const Call& call) { return call.invoke("matrix_determinant", call.input(0)); },
      "the determinant of each square matrix.")
      .uses("matrix_determinant")
      .sample("float32[2,3,3]");
  add(ops, "Einsum", "x...", einsum, "the Einstein sum of an equation, as in NumPy.")
      .attribute<std::string>("equation")
      .uses("matmul", "multiply")
      .sample("float32[2,3,4] float32[2,5,4] --attr=equation=...ik,...jk->...ij");
}

}  // namespace
}  // namespace opdock::onnx

OPDOCK_PLUGIN("onnx_linalg", "1.0", ops) { opdock::onnx::add_products(ops); }
