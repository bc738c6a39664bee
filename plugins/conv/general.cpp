// Convolutions of channels-first images with any number of axes, in groups and with uneven pads.
#include "conv/general.hpp"

#include "common/kernels/gemm.hpp"
#include "common/operands/expect.hpp"
#include "common/operands/general_window.hpp"
#include "common/operands/layer.hpp"
#include "common/operands/zero_points.hpp"
#include "conv/algorithms.hpp"

namespace opdock::conv {
namespace {

/// Weights [a, b, kernel...] as the algorithms take them: [kernel..., b, a].
OPDOCK_PREPARING Value kernel_first(const Value& weights) {
  return weights.move_axis(1, -1).move_axis(0, -1);
}

/// Channels-first images convolved with weights [oC, iC / groups, kernel...], channels-last.
OPDOCK_PREPARING Value forward(const Value& images, const Value& weights,
                               std::span<const WindowAxis> axes) {
  Shape shape{images.dim(0)};
  for (const WindowAxis& axis : axes) shape.push_back(axis.output);
  shape.push_back(weights.dim(0));
  if (axes.size() <= 3) {
    Window window = window_of(axes);
    const ImageLayout layout(0, window.rank);
    const Value x = layout.to_channels_last(absorb_padding(images, layout, window));
    return compute(&grouped, x, kernel_first(weights), window, shape);
  }
  // The first axis joins the batch, once for each of its taps.
  const WindowAxis& first = axes[0];
  Shape widths(2 * images.rank());
  widths[4] = first.padding;
  widths[5] = std::max<int64_t>(first.start(first.output - 1) + first.extent() - first.input, 0);
  const Value padded = images.pad(widths);
  std::optional<Value> sum;
  for (int64_t tap = 0; tap < (weights.size() > 0 ? first.kernel : 1); ++tap) {
    const Value planes = padded.slice(2, tap * first.dilation, first.output, first.stride);
    const Value term =
        forward(planes.move_axis(2, 1).reshape(
                    joined({shape[0] * first.output, images.dim(1)}, subshape(images.shape(), 3))),
                weights.slice(2, tap, 1).reshape(
                    joined(subshape(weights.shape(), 0, 2), subshape(weights.shape(), 3))),
                axes.subspan(1));
    sum = sum ? map<Floats>(AddBias{}, *sum, term) : term;
  }
  return sum->reshape(shape);
}

/// What both convolutions take.
struct Operands {
  OPDOCK_PREPARING explicit Operands(const Call& call)
      : x(expect_rank_from(call.input(0), 3, "the images")),
        weights(expect_rank(call.input(1), x.rank(), "the weights")),
        groups(call.attribute<int64_t>("groups")),
        window(call, subshape(weights.shape(), 2)) {
    require(groups > 0 && weights.dim(0) % groups == 0, "weights {} do not divide into {} groups",
            weights.shape(), groups);
  }

  OPDOCK_PREPARING Value output(const Call& call, const Value& y) const {
    const Value biased = call.input_count() > 2 ? add_bias(y, call.input(2)) : y;
    return biased.as(result_type({x, weights})).move_axis(-1, 1);
  }

  Value x, weights;
  int64_t groups;
  GeneralWindow window;
};

OPDOCK_PREPARING Value convolution(const Call& call) {
  Operands in(call);
  require(checked_product(in.weights.dim(1), in.groups) == in.x.dim(1),
          "weights {} in {} groups do not take the {} channels of the images", in.weights.shape(),
          in.groups, in.x.dim(1));
  in.window.fit(subshape(in.x.shape(), 2));
  return in.output(call, forward(in.x, in.weights, in.window.axes));
}

OPDOCK_PREPARING Value integer_convolution(const Call& call) {
  const Value x = expect_rank_from(call.input(0), 3, "the images");
  const Value weights = expect_rank(call.input(1), x.rank(), "the weights");
  require(weights.dim(1) == x.dim(1) && x.size() > 0 && weights.size() > 0,
          "weights {} do not suit images {}, or one is empty", weights.shape(), x.shape());
  GeneralWindow window(call, subshape(weights.shape(), 2));
  window.fit(subshape(x.shape(), 2));
  return direct_on_bytes(
             call, {x.move_axis(1, -1), kernel_first(weights), zero_points(call, weights.dim(0))},
             window_of(window.axes))
      .move_axis(-1, 1);
}

OPDOCK_PREPARING Value transposed_convolution(const Call& call) {
  Operands in(call);
  require(in.weights.dim(0) == in.x.dim(1), "weights {} do not take the {} channels of the images",
          in.weights.shape(), in.x.dim(1));
  in.window.fit_transposed(subshape(in.x.shape(), 2));
  const Window window = window_of(in.window.axes);
  const Shape shape = window.image_shape(in.x.dim(0), &WindowAxis::input,
                                         checked_product(in.weights.dim(1), in.groups));
  const auto in_groups = [&](const Call& own, const Value& x, const Value& weights,
                             const Window& fitted) {
    return grouped_transposed(own, x, weights, fitted, in.groups);
  };
  return in.output(
      call, compute(in_groups, in.x.move_axis(1, -1), kernel_first(in.weights), window, shape));
}

OPDOCK_PREPARING Value sum_windows(const Call& call) {
  const Value columns = expect_rank(expect_float(call.input(0), "the columns"), 3, "the columns");
  const auto kernel = call.attribute<Shape>("kernel");
  const auto sizes = call.attribute<Shape>("sizes");
  for (const int64_t size : sizes) require(size >= 0, "sizes {} must not be negative", sizes);
  GeneralWindow general(call, kernel);
  general.fit(sizes);
  const Window window = window_of(general.axes);
  const Shape steps = general.list(&WindowAxis::output);
  const int64_t taps = element_count(kernel);
  require(columns.dim(1) % taps == 0 && columns.dim(2) == element_count(steps),
          "columns {} do not hold {} windows of {}", columns.shape(), steps, kernel);
  const int64_t channels = columns.dim(1) / taps;
  const Value windows = columns.reshape({columns.dim(0), channels, taps, columns.dim(2)})
                            .permute({0, 3, 2, 1})
                            .as(compute_type(columns.dtype()));
  return sum_of_windows(call, windows, window).as(columns.dtype()).move_axis(-1, 1);
}

}  // namespace

OPDOCK_PREPARING void add_general(Ops& ops) {
  const auto add = [&](const char* name, Value (*make)(const Call&)) -> OpSpec& {
    return with_general_window(ops.op(name, make).attribute("groups", 1)).weights(1).weights(2);
  };
  add("convolution", convolution)
      .doc(
          "x [N, C, ...] convolved with w [O, C/groups, ...], plus an optional bias; the pads are "
          "those before each axis, then those after")
      .sample("float32[2,4,6,7] float32[10,2,3,3] float32[10] --attr=groups=2 --attr=pads=1,0,2,1")
      .sample("float32[2,5,9] float32[5,1,3] --attr=groups=5 --attr=dilations=2");
  add("transposed_convolution", transposed_convolution)
      .doc(
          "the transpose of convolution, for w [C, O/groups, ...]; negative pads enlarge the "
          "result")
      .sample("float32[2,4,6,7] float32[4,5,3,3] --attr=groups=2 --attr=strides=2,1");
  with_general_window(ops.op("integer_convolution", integer_convolution))
      .doc(
          "convolution of x - u with w - v as int32, for 8-bit inputs (x, w, u, v); v may have one "
          "for each output channel")
      .weights(1)
      .weights(3)
      .sample("uint8[2,3,6,7] int8[10,3,3,3] uint8[]=7 int8[10] --attr=pads=1,0,2,1");
  with_general_window(ops.op("sum_windows", sum_windows))
      .doc("images [N, C, sizes...] as the sum of their windows, given as [N, C * taps, windows]")
      .attribute<Shape>("kernel")
      .attribute<Shape>("sizes")
      .sample("float32[2,12,9] --attr=kernel=2,2 --attr=sizes=4,4");
}

}  // namespace opdock::conv
