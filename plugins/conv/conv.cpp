// ND4J's convolution ops: their arguments, and the choice of an algorithm.
#include <opdock/plugin.hpp>
#include <opdock/weights_axes.hpp>

#include "common/operands/layer.hpp"
#include "conv/algorithms.hpp"
#include "conv/columns.hpp"
#include "conv/general.hpp"

namespace opdock::conv {
namespace {

/// Which of the weights' two channel axes, in YXIO order, matches the channels of the images.
enum class Match { first = -2, second = -1 };

/// A call's window, layout and weights format, and the steps that every convolution takes.
class Convolution {
 public:
  /// For an op whose integer arguments describe a window with `rank` axes.
  Convolution(const Call& call, int64_t rank)
      : Convolution(call, read_window(call, rank), (4 * rank) + 1) {}

  /// Its layout and format are the integer arguments from `at`.
  Convolution(const Call& call, const Window& given, int64_t at)
      : window(given), layout(call.iarg(at, 0), given.rank), call_(call) {
    const int64_t format = call.iarg(at + 1, 0);
    require(format >= 0 && format < std::ssize(weights_formats()),
            "the weights format must be 0 (YXIO), 1 (OIYX) or 2 (OYXI), but is {}", format);
    format_ = weights_formats()[format];
  }

  /// The weights for channels-last images x, as YXIO. Kernel sizes left open are taken from them.
  Value weights_for(const Value& x, const Value& given, Match match) {
    const int64_t rank = window.rank + 2;
    const std::string format(name(format_));
    require(given.rank() == rank, "{} weights must have rank {}, but have shape {}", format, rank,
            given.shape());
    const Shape axes = weights_axes(format_, rank);
    Shape expected = given.shape();
    for (int64_t i = 0; WindowAxis & axis : window.spatial()) {
      if (axis.kernel <= 0) axis.kernel = given.dim(axes[i]);
      expected[axes[i++]] = axis.kernel;
    }
    expected[axes[rank + static_cast<int>(match)]] = x.dim(-1);
    require(given.shape() == expected,
            "{} weights for a kernel of {} and {} input channels must have shape {}, but have {}",
            format, window.list(&WindowAxis::kernel), x.dim(-1), expected, given.shape());
    return given.permute(axes);
  }

  /// An op's input and weights convolved, channels-last.
  Value forward(const Value& images, const Value& given, bool is_depthwise) {
    const Value x = layout.to_channels_last(images);
    const Value weights = weights_for(x, given, Match::first);
    fit_window(window, x.shape());
    const int64_t channels = checked_product(is_depthwise ? x.dim(-1) : 1, weights.dim(-1));
    const Shape shape = window.image_shape(x.dim(0), &WindowAxis::output, channels);
    const Value inside = layout.to_channels_last(absorb_padding(images, layout, window));
    return compute(is_depthwise ? &depthwise : &dense, inside, weights, window, shape);
  }

  /// The transposed convolution, once the window is fitted to the result.
  Value backward(const Value& x, const Value& weights) const {
    const Shape shape = window.image_shape(x.dim(0), &WindowAxis::input, weights.dim(-2));
    return compute(&transposed, x, weights, window, shape);
  }

  /// The op's output, from y and the bias in input `bias`, if there is one.
  Value output(const Value& y, int64_t bias, DType type) const {
    const Value biased = bias < call_.input_count() ? add_bias(y, call_.input(bias)) : y;
    return layout.from_channels_last(biased.as(type));
  }

  Window window;
  ImageLayout layout;

 private:
  const Call& call_;
  WeightsFormat format_;
};

/// An op whose inputs are x, weights and perhaps a bias.
OPDOCK_PREPARING Value forward_op(const Call& call, Convolution convolution, bool is_depthwise) {
  const Value y = convolution.forward(call.input(0), call.input(1), is_depthwise);
  return convolution.output(y, 2, result_type({call.input(0), call.input(1)}));
}

template <int64_t Rank>
OPDOCK_PREPARING Value convolve(const Call& call) {
  return forward_op(call, {call, Rank}, false);
}

OPDOCK_PREPARING Value pointwise_conv2d(const Call& call) {
  return forward_op(call, {call, Window{2}, 0}, false);
}

OPDOCK_PREPARING Value depthwise_conv2d(const Call& call) {
  return forward_op(call, {call, 2}, true);
}

OPDOCK_PREPARING Value sconv2d(const Call& call) {
  const bool has_pointwise =
      call.input_count() > 3 || (call.input_count() == 3 && call.input(2).rank() == 4);
  if (!has_pointwise) return depthwise_conv2d(call);
  Convolution convolution(call, 2);
  const Value filtered = convolution.forward(call.input(0), call.input(1), true);
  convolution.window = Window{2};
  const Value y =
      convolution.forward(convolution.layout.from_channels_last(filtered), call.input(2), false);
  return convolution.output(y, 3, result_type({call.input(0), call.input(1)}));
}

/// The size that a transposed convolution makes of `size`.
int64_t spread(const WindowAxis& axis, Mode mode, int64_t size) {
  if (mode != Mode::valid || size == 0) return checked_product(size, axis.stride);
  const int64_t whole = checked_sum(checked_product(size - 1, axis.stride), axis.extent());
  require(axis.padding <= (whole - 1) / 2, "padding {} leaves nothing of an axis of size {}",
          axis.padding, whole);
  return whole - (2 * axis.padding);
}

/// Fits the window of the convolution whose transpose gives images of this channels-last shape.
void fit_transposed(Window& window, const Shape& shape) {
  if (window.mode == Mode::causal) window.mode = Mode::same;
  fit_window(window, shape);
}

template <int64_t Rank>
OPDOCK_PREPARING Value deconvolve(const Call& call) {
  Convolution convolution(call, Rank);
  const Value x = convolution.layout.to_channels_last(call.input(0));
  const Value weights = convolution.weights_for(x, call.input(1), Match::second);
  Shape shape = x.shape();
  for (int64_t i = 1; const WindowAxis& axis : convolution.window.spatial()) {
    shape[i] = spread(axis, convolution.window.mode, shape[i]);
    ++i;
  }
  fit_transposed(convolution.window, shape);
  return convolution.output(convolution.backward(x, weights), 2, result_type({x, weights}));
}

OPDOCK_PREPARING Value deconvolve_into_shape(const Call& call) {
  Convolution convolution(call, 2);
  const Value x = convolution.layout.to_channels_last(call.input(2));
  const Value weights = convolution.weights_for(x, call.input(1), Match::second);
  require(call.input(0).size() == 4, "the output shape must have 4 elements, but has {}",
          call.input(0).size());
  const Shape given = call.input(0).read();
  require(std::ranges::min(given) >= 0, "the output shape {} has a negative size", given);
  Shape shape = given;
  std::rotate(shape.begin() + convolution.layout.channel_axis(),
              shape.begin() + convolution.layout.channel_axis() + 1, shape.end());
  require(shape[3] == weights.dim(-2), "the output shape {} does not have the weights' {} channels",
          given, weights.dim(-2));
  fit_transposed(convolution.window, shape);
  require(convolution.window.image_shape(shape[0], &WindowAxis::output, x.dim(-1)) == x.shape(),
          "convolving the output shape {} gives {} images of {}, but x has shape {}", given,
          shape[0], convolution.window.list(&WindowAxis::output), call.input(2).shape());
  return convolution.layout.from_channels_last(
      convolution.backward(x, weights).as(result_type({weights, x})));
}

OPDOCK_PREPARING void add_convolutions(Ops& ops) {
  const auto add = [&](const char* name, Value (*make)(const Call&), int64_t rank) -> OpSpec& {
    return with_window(ops.op(name, make), rank)
        .attribute("layout", 0)
        .attribute("weights_format", 0);
  };
  add("conv1d", &convolve<1>, 1)
      .doc("the 1-D convolution of x with w, plus an optional bias")
      .weights(1)
      .weights(2)
      .sample("float32[2,3,9] float32[2,3,5] float32[5] --iargs=2,1,0,2,2");
  add("conv2d", &convolve<2>, 2)
      .doc("the 2-D convolution of x with w, plus an optional bias")
      .weights(1)
      .weights(2)
      .sample("float32[2,3,6,7] float32[20,3,3,2] float32[20] --iargs=3,2,2,1,1,0,1,2,0,0,1");
  add("conv3dnew", &convolve<3>, 3)
      .doc("the 3-D convolution of x with w, plus an optional bias")
      .weights(1)
      .weights(2)
      .sample("float32[1,3,4,5,2] float32[2,2,2,2,3] --iargs=2,2,2,1,1,2,0,0,0,1,1,1,1,1");
  ops.op("pointwise_conv2d", &pointwise_conv2d)
      .doc("conv2d with a 1 x 1 kernel")
      .attribute("layout", 0)
      .attribute("weights_format", 0)
      .weights(1)
      .weights(2)
      .sample("float32[2,3,4,5] float32[1,1,3,6] float32[6]");
  add("depthwise_conv2d", &depthwise_conv2d, 2)
      .doc("each channel of x convolved with its own filters, plus an optional bias")
      .weights(1)
      .weights(2)
      .sample("float32[2,5,8,9] float32[3,3,9,2] float32[18] --iargs=3,3,1,1,0,0,1,1,1,1");
  add("sconv2d", &sconv2d, 2)
      .doc("depthwise_conv2d, then an optional pointwise_conv2d, then an optional bias")
      .weights(1)
      .weights(2)
      .weights(3)
      .sample("float32[2,3,5,6] float32[2,2,3,2] float32[1,1,6,4] --iargs=2,2,1,1,0,0,1,1,0");
  add("deconv2d", &deconvolve<2>, 2)
      .doc("the transposed 2-D convolution of x with w, plus an optional bias")
      .weights(1)
      .weights(2)
      .sample("float32[2,3,4,5] float32[3,3,6,3] float32[6] --iargs=3,3,2,2,1,0,1,1,0");
  add("deconv3d", &deconvolve<3>, 3)
      .doc("the transposed 3-D convolution of x with w, plus an optional bias")
      .weights(1)
      .weights(2)
      .sample("float32[1,2,3,4,2] float32[2,2,2,3,2] --iargs=2,2,2,1,2,1,0,0,0,1,1,1,1,1");
  for (const char* name : {"deconv2d_tf", "conv2d_input_bp"})
    add(name, &deconvolve_into_shape, 2)
        .doc("the transposed 2-D convolution into a given shape; its inputs are shape, w and x")
        .weights(1)
        .sample("int64[4]=1,5,6,3 float32[2,2,3,4] float32[1,3,3,4] --iargs=2,2,2,2,0,0,1,1,1,1");
}

}  // namespace
}  // namespace opdock::conv

OPDOCK_PLUGIN("conv", "1.0", ops) {
  opdock::conv::add_convolutions(ops);
  opdock::conv::add_columns(ops);
  opdock::conv::add_general(ops);
}
