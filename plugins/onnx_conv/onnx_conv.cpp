// ONNX's convolutions.
#include "common/operands/onnx_window.hpp"

namespace opdock::onnx {
namespace {

OPDOCK_PREPARING Value conv(const Call& call) {
  return convolve(call, call.input(0), input_like(call, 1), call.optional_input(2));
}

/// The pads that cut the whole transposed result down to what is asked for.
OPDOCK_PREPARING Shape transposed_pads(const Call& call, const Value& x, const Shape& kernel) {
  const int64_t rank = std::ssize(kernel);
  const AutoPad mode = auto_pad(call);
  const GeneralWindow window(call, kernel);
  const Shape extra = list_or(call, "output_padding", rank, 0);
  Shape sizes = call.attribute<Shape>("output_shape");
  if (std::ssize(sizes) == rank + 2) sizes = subshape(sizes, 2);
  require(sizes.empty() || (std::ssize(sizes) == rank && std::ranges::min(sizes) >= 0),
          "output_shape {} does not suit {} axes", sizes, rank);
  Shape pads = list_or(call, "pads", 2 * rank, 0);
  require(std::ranges::min(joined(pads, extra)) >= 0,
          "pads and output_padding must not be negative");
  for (int64_t i = 0; i < rank; ++i) {
    const WindowAxis& axis = window.axes[i];
    const int64_t spread = checked_product(x.dim(2 + i), axis.stride);
    const int64_t whole = checked_sum(checked_sum(spread - axis.stride, axis.extent()), extra[i]);
    if (!sizes.empty() || mode != AutoPad::none) {
      const int64_t wanted = !sizes.empty()           ? sizes[i]
                             : mode == AutoPad::valid ? whole
                                                      : std::min(whole, spread);
      const int64_t total = checked_sum(whole, -wanted);
      const int64_t cut = std::max<int64_t>(total, 0);
      pads[i] = mode == AutoPad::same_upper ? cut / 2 : cut - (cut / 2);
      pads[rank + i] = total - pads[i];
    }
    pads[rank + i] = checked_sum(pads[rank + i], -extra[i]);
  }
  return pads;
}

OPDOCK_PREPARING Value conv_transpose(const Call& call) {
  const Value weights = input_like(call, 1);
  const Value x = expect_rank(call.input(0), weights.rank(), "the images");
  CalleeArgs args = window_arguments(call, transposed_pads(call, x, kernel_of(call, weights)));
  args.attributes.emplace_back("groups", integer(call, "group"));
  return call.invoke("transposed_convolution", {x, weights, call.optional_input(2)}, args);
}

OPDOCK_PREPARING Value col2im(const Call& call) {
  CalleeArgs args = window_arguments(call, call.attribute<Shape>("pads"));
  args.attributes.emplace_back("sizes", read_shape(call.input(1)));
  args.attributes.emplace_back("kernel", read_shape(call.input(2)));
  const Value x = call.input(0);
  return call.invoke("sum_windows", as_float(x), args).as(x.dtype());
}

OPDOCK_PREPARING void causal_conv(const Call& call) {
  const Value x = widened(expect_rank(call.input(0), 3, "the input"));
  const Value weights = expect_rank(input_like(call, 1), 3, "the weights");
  const int64_t history = weights.dim(2) - 1;
  require(history >= 0, "the kernel is empty");
  const Shape past{x.dim(0), x.dim(1), history};
  const Value all = call.allocate(x.dtype(), {past[0], past[1], checked_sum(history, x.dim(2))});
  all.slice(2, 0, history)
      .assign(call.optional_input(3) ? expect_shape(call.input(3), past, "the past state")
                                     : call.constant(0.0F));
  all.slice(2, history, x.dim(2)).assign(x);
  Value y = x.size() == 0 ? x
                          : call.invoke("convolution", {all, weights, call.optional_input(2)},
                                        {.attributes = {{"groups", x.dim(1)}}});
  if (choice(call, "activation", {"none", "silu", "swish"}) != 0)
    y = call.invoke("transform_strict/swish", y);
  call.result(y.as(weights.dtype()));
  call.result(all.slice(2, x.dim(2), history).as(weights.dtype()));
}

OPDOCK_PREPARING void add_convolutions(Ops& ops) {
  with_convolution(add(ops, "Conv", "x, w, bias?", conv, "the convolution of x with w."))
      .uses("convolution")
      .weights(1)
      .weights(2)
      .sample(
          "float32[2,4,6,7] float32[10,2,3,3] float32[10] --attr=group=2 "
          "--attr=auto_pad=SAME_LOWER");
  with_convolution(
      add(ops, "ConvTranspose", "x, w, bias?", conv_transpose, "the transpose of Conv."))
      .attribute("output_padding", Shape{})
      .attribute("output_shape", Shape{})
      .uses("transposed_convolution")
      .weights(1)
      .weights(2)
      .sample("float32[2,4,6,7] float32[4,5,3,3] --attr=strides=2,2 --attr=output_padding=1,0");
  with_general_window(add(ops, "Col2Im", "columns, image_shape, block_shape", col2im,
                          "images as the sum of their blocks."))
      .uses("sum_windows")
      .sample("float32[2,12,9] int64[2]=4,4 int64[2]=2,2");
  add(ops, "CausalConvWithState", "x, w, bias?, past_state?", causal_conv,
      "each channel filtered over its past, and the state for the next call.")
      .attribute("activation", "none")
      .uses("convolution", "transform_strict/swish")
      .weights(1)
      .sample("float32[2,5,7] float32[5,1,4] float32[5] float32[2,5,3] --attr=activation=silu");
}

}  // namespace
}  // namespace opdock::onnx

OPDOCK_PLUGIN("onnx_conv", "1.0", ops) { opdock::onnx::add_convolutions(ops); }
