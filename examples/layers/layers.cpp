// Ops made of ops. They have no loop of their own, and fuse as the same nodes would in a graph.
#include <opdock/plugin.hpp>

using namespace opdock;

static Value rms_norm(const Call& call) {
  const DType type = call.input(0).dtype();
  require(is_float(type), "x must be a float, but is {}", type);
  const Value x = call.input(0).as(compute_type(type));  // A float16's square may overflow.
  const Value mean = call.invoke("reduce_mean", {x * x}, {.axes = {-1}, .keep_dims = true});
  const Value y = x * call.invoke("rsqrt", {mean + call.attribute<double>("epsilon")});
  const std::optional<Value> gain = call.optional_input(1);
  return (gain ? y * *gain : y).as(type);
}

static Value lora(const Call& call) {
  const Value x = call.input(0);
  const Value down = call.invoke("matmul", {x, call.input(2)});
  const Value update = call.invoke("matmul", {down, call.input(3)});
  return call.invoke("matmul", {x, call.input(1)}) + update * call.attribute<double>("scale");
}

OPDOCK_PLUGIN("layers", "1.0", ops) {
  ops.op("acme.rms_norm", rms_norm)
      .doc("x over its root mean square along the last axis, times an optional gain.")
      .attribute("epsilon", 1e-6)
      .uses("reduce_mean", "rsqrt");
  ops.op("acme.lora", lora)
      .doc("x @ w + scale * (x @ a @ b), for inputs (x, w, a, b).")
      .attribute("scale", 1.0)
      .uses("matmul")
      .weights(1)
      .weights(2)
      .weights(3)
      .sample("float32[3,5] float32[5,7] float32[5,2] float32[2,7] --attr=scale=0.5");
}
