// Pooling of channels-first images with any number of axes, uneven pads and sizes rounded up.
#include "common/operands/expect.hpp"
#include "common/operands/general_window.hpp"
#include "common/operands/results.hpp"
#include "pooling/pooling.hpp"

namespace opdock {
namespace {

OPDOCK_PREPARING GeneralWindow fitted_window(const Call& call) {
  GeneralWindow window(call, call.attribute<Shape>("kernel"));
  window.fit(subshape(expect_rank_from(call.input(0), 3, "the images").shape(), 2),
             call.attribute<bool>("ceil_mode"));
  return window;
}

/// Of channels-last images. Axes beyond the kernels' three are pooled one at a time.
OPDOCK_PREPARING Value pooled(const Value& x, std::span<const WindowAxis> axes, Pooling kind) {
  if (axes.size() <= 3)
    return kind == Pooling::max && !is_float(x.dtype())
               ? find_largest(x, window_of(axes), false).first
               : pool_floats(x, window_of(axes), kind);
  const Value along_first =
      pooled(x.reshape({x.dim(0), x.dim(1), element_count(x.shape(), 2)}), axes.first(1), kind);
  const Shape leading{x.dim(0), axes[0].output};
  const Value rest =
      pooled(along_first.reshape(joined({element_count(leading)}, subshape(x.shape(), 2))),
             axes.subspan(1), kind);
  return rest.reshape(joined(leading, subshape(rest.shape(), 1)));
}

struct Scaled {
  static constexpr Isa widest = Isa::baseline;
  template <class T>
  T operator()(T x, T factor) const {
    return x * factor;
  }
};

OPDOCK_PREPARING void max_pool(const Call& call) {
  const GeneralWindow window = fitted_window(call);
  const Value x = call.input(0).move_axis(1, -1);
  if (call.output_count() == 1)
    return call.result(pooled(x, window.axes, Pooling::max).as(x.dtype()).move_axis(-1, 1));
  const auto [values, positions] = find_largest(x, window_of(window.axes), true);
  const auto pixel = [channels = x.dim(-1)](int64_t position) { return position / channels; };
  call.result(values.as(x.dtype()).move_axis(-1, 1));
  call.result(map<int64_t(int64_t)>(pixel, positions).move_axis(-1, 1));
}

/// For each step along an axis, its taps over those that lie within the padded size.
struct Overhang {
  WindowAxis padded;

  void block(Stretch stretch, double* out) const {
    for (int64_t i = 0; i < stretch.size; ++i)
      out[i] = double(padded.kernel) / double(padded.taps(stretch.first + i).size());
  }
};

OPDOCK_PREPARING Value average_pool(const Call& call) {
  const GeneralWindow window = fitted_window(call);
  const Value x = call.input(0).move_axis(1, -1);
  const bool counts_padding = call.attribute<bool>("count_padding");
  Value y =
      pooled(x, window.axes, counts_padding ? Pooling::average_with_padding : Pooling::average);
  for (size_t i = 0; counts_padding && y.size() > 0 && i < window.axes.size(); ++i) {
    WindowAxis padded = window.axes[i];
    padded.input += std::exchange(padded.padding, 0) + window.after[i];
    if (padded.taps(padded.output - 1).size() == padded.kernel) continue;
    const Shape shape = joined({padded.output}, Shape(window.axes.size() - i, 1));
    y = map<Floats>(Scaled{}, y, generate<double()>(call, Overhang{padded}, shape).as(y.dtype()));
  }
  return y.as(x.dtype()).move_axis(-1, 1);
}

OPDOCK_PREPARING Value sum_pool(const Call& call) {
  const GeneralWindow window = fitted_window(call);
  const Value x = call.input(0).move_axis(1, -1);
  const Value mean = pooled(x, window.axes, Pooling::average_with_padding);
  const Value taps = call.constant(element_count(window.list(&WindowAxis::kernel)));
  return map<Floats>(Scaled{}, mean, taps).as(x.dtype()).move_axis(-1, 1);
}

}  // namespace

OPDOCK_PREPARING void add_general_pooling(Ops& ops) {
  const auto add = [&](const char* name, auto* make, const char* doc) -> OpSpec& {
    return with_general_window(ops.op(name, make).template attribute<Shape>("kernel"))
        .doc(doc)
        .attribute("ceil_mode", false)
        .sample(
            "float32[2,5,8,9] --attr=kernel=3,2 --attr=strides=2,2 --attr=pads=1,0,0,0 "
            "--attr=ceil_mode=1");
  };
  add("max_pool", max_pool,
      "the largest element of each window of x [N, C, ...], and its position in its plane; the "
      "pads are those before each axis, then those after");
  add("average_pool", average_pool, "the mean of each window, placed as by max_pool")
      .attribute("count_padding", false);
  add("sum_pool", sum_pool, "the sum of each window, placed as by max_pool");
}

}  // namespace opdock
