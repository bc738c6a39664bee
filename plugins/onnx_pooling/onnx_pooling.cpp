// ONNX's pools.
#include "common/operands/onnx_window.hpp"

namespace opdock::onnx {
namespace {

OPDOCK_PREPARING CalleeArgs pool_arguments(const Call& call) {
  const auto kernel = call.attribute<Shape>("kernel_shape");
  CalleeArgs args = window_over(call, call.input(0), kernel);
  args.attributes.emplace_back("kernel", kernel);
  args.attributes.emplace_back("ceil_mode", flag(call, "ceil_mode"));
  return args;
}

/// Where an element of a plane would lie if the plane were column-major.
struct ColumnMajor {
  static constexpr Isa widest = Isa::baseline;
  std::array<int64_t, 3> sizes;

  int64_t operator()(int64_t position) const {
    int64_t moved = 0;
    for (int axis = 2; axis >= 0; position /= sizes[axis--])
      moved = (moved * sizes[axis]) + (position % sizes[axis]);
    return moved;
  }
};

OPDOCK_PREPARING void max_pool(const Call& call) {
  const Value x = call.input(0);
  CalleeArgs args = pool_arguments(call);
  args.outputs = wants(call, 1) ? 2 : 1;
  const std::vector<Value> pooled = call.invoke_all("max_pool", x, args);
  call.result(pooled[0]);
  if (!wants(call, 1)) return;
  const Shape sizes = joined(subshape(x.shape(), 2), {1, 1});
  const Value within =
      flag(call, "storage_order")
          ? map<int64_t(int64_t)>(ColumnMajor{{sizes[0], sizes[1], sizes[2]}}, pooled[1])
          : pooled[1];
  const Value planes =
      positions(call, element_count(x.shape(), 0, 2)).reshape({x.dim(0), x.dim(1)});
  call.result(map<int64_t(int64_t, int64_t)>(
      [size = element_count(x.shape(), 2)](int64_t position, int64_t plane) {
        return (plane * size) + position;
      },
      within, placed_at(planes, 0, x.rank())));
}

OPDOCK_PREPARING Value average_pool(const Call& call) {
  CalleeArgs args = pool_arguments(call);
  args.attributes.emplace_back("count_padding", flag(call, "count_include_pad"));
  return call.invoke("average_pool", call.input(0), args);
}

/// The p-norm, where `sum` adds up whichever elements belong together.
template <class Sum>
OPDOCK_PREPARING Value p_norm(const Call& call, const Sum& sum) {
  const Value x = expect_float(call.input(0), "x");
  const int64_t p = integer(call, "p");
  require(p > 0, "p must be positive, but is {}", p);
  // In float64, the powers of narrower floats do not overflow.
  const auto raised = [&](const Value& v, double exponent) {
    return call.invoke("Pow", {v, call.constant(exponent)});
  };
  const Value magnitudes = call.invoke("transform_same/abs", x.as(DType::float64));
  return raised(sum(raised(magnitudes, double(p))), 1 / double(p)).as(x.dtype());
}

OPDOCK_PREPARING Value lp_pool(const Call& call) {
  return p_norm(call,
                [&](const Value& x) { return call.invoke("sum_pool", x, pool_arguments(call)); });
}

OPDOCK_PREPARING Value global_lp_pool(const Call& call) {
  const Shape axes = counting(2, expect_rank_from(call.input(0), 3, "x").rank());
  return p_norm(call, [&](const Value& x) { return reduced("reduce_sum", x, axes); });
}

/// With an output shape, ONNX Runtime and PyTorch read indices as positions in that. ONNX's tests
/// read them in the shape that undoing the pool gives, which they then pad. The second reading
/// holds here if it alone puts every index inside its own window.
struct Reindex {
  void operator()(const Run& /*run*/, const int64_t* given, int64_t* placed) const {
    const bool moves = lie_in_windows(given, inferred) && !lie_in_windows(given, wanted);
    for (int64_t i = 0, count = element_count(pooled); i < count; ++i)
      placed[i] = moves ? moved(given[i]) : given[i];
  }

  bool lie_in_windows(const int64_t* indices, const Shape& shape) const {
    for (int64_t i = 0, count = element_count(pooled); i < count; ++i) {
      int64_t index = indices[i];
      int64_t element = i;
      for (size_t axis = shape.size(); axis-- > 2; index /= shape[axis], element /= pooled[axis]) {
        if (index < 0 || shape[axis] == 0) return false;
        const int64_t tap = (index % shape[axis]) - axes[axis - 2].start(element % pooled[axis]);
        if (tap < 0 || tap >= axes[axis - 2].extent()) return false;
      }
      if (index != element) return false;
    }
    return true;
  }

  int64_t moved(int64_t index) const {
    int64_t position = 0;
    int64_t stride = 1;
    for (size_t axis = wanted.size(); axis-- > 0; index /= inferred[axis], stride *= wanted[axis]) {
      require(index % inferred[axis] < wanted[axis], "an index lies outside the output shape");
      position += index % inferred[axis] * stride;
    }
    return position;
  }

  std::vector<WindowAxis> axes;
  Shape pooled, inferred, wanted;
};

OPDOCK_PREPARING Value max_unpool(const Call& call) {
  const auto kernel = call.attribute<Shape>("kernel_shape");
  const Value x = expect_rank(call.input(0), std::ssize(kernel) + 2, "x");
  GeneralWindow window(call, kernel);
  window.fit_transposed(subshape(x.shape(), 2));
  const Shape inferred = joined(subshape(x.shape(), 0, 2), window.list(&WindowAxis::input));
  const Shape shape = call.optional_input(2)
                          ? read_shape(expect_shape(call.input(2), {x.rank()}, "the output shape"))
                          : inferred;
  Value indices =
      expect_shape(expect_integer(call.input(1), "the indices"), x.shape(), "the indices");
  if (shape != inferred && element_count(shape) > 0) {
    const Value placed = call.allocate(DType::int64, x.shape());
    call.run({indices}, {placed}, Reindex{window.axes, x.shape(), inferred, shape});
    indices = placed;
  }
  return call.invoke("scatter_upd", {number_like(x, 0, {element_count(shape)}), indices, x})
      .reshape(shape);
}

OPDOCK_PREPARING OpSpec& with_pool(OpSpec& op) {
  return with_auto_pad(op.attribute<Shape>("kernel_shape"))
      .attribute("ceil_mode", 0)
      .sample("float32[2,5,8,9] --attr=kernel_shape=3,2 --attr=strides=2,2 --attr=ceil_mode=1");
}

OPDOCK_PREPARING void add_pools(Ops& ops) {
  with_pool(
      add(ops, "MaxPool", "x", max_pool, "the greatest of each window, and its position in x."))
      .attribute("storage_order", 0)
      .uses("max_pool");
  with_pool(add(ops, "AveragePool", "x", average_pool, "the mean of each window."))
      .attribute("count_include_pad", 0)
      .uses("average_pool");
  with_pool(add(ops, "LpPool", "x", lp_pool, "the p-norm of each window."))
      .attribute("p", 2)
      .uses("sum_pool", "Pow", "transform_same/abs");
  add(ops, "GlobalLpPool", "x", global_lp_pool, "the p-norm of each channel of each image.")
      .attribute("p", 2)
      .uses("reduce_sum", "Pow", "transform_same/abs")
      .sample("float32[2,3,5,7]");
  with_general_window(add(ops, "MaxUnpool", "x, indices, output_shape?", max_unpool,
                          "zeros, with x at the positions that MaxPool gave.")
                          .attribute<Shape>("kernel_shape"))
      .uses("scatter_upd")
      .sample("float32[1,1,2] int64[1,1,2]=1,2 --attr=kernel_shape=2 --attr=strides=2");
}

}  // namespace
}  // namespace opdock::onnx

OPDOCK_PLUGIN("onnx_pooling", "1.0", ops) { opdock::onnx::add_pools(ops); }
