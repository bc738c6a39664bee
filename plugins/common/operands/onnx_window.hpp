// The windows of ONNX's convolutions and pools, as arguments for the standard ops.
#pragma once

#include "common/operands/general_window.hpp"
#include "common/operands/onnx.hpp"

namespace opdock::onnx {

enum class AutoPad { none, same_upper, same_lower, valid };

OPDOCK_PREPARING inline OpSpec& with_auto_pad(OpSpec& op) {
  return with_general_window(op).attribute("auto_pad", "NOTSET");
}

OPDOCK_PREPARING inline OpSpec& with_convolution(OpSpec& op) {
  return with_auto_pad(op).attribute("group", 1).attribute("kernel_shape", Shape{});
}

OPDOCK_PREPARING inline AutoPad auto_pad(const Call& call) {
  if (call.attribute<std::string>("auto_pad").empty()) return AutoPad::none;
  return AutoPad(choice(call, "auto_pad", {"NOTSET", "SAME_UPPER", "SAME_LOWER", "VALID"}));
}

/// The call's strides and dilations, and these pads.
OPDOCK_PREPARING inline CalleeArgs window_arguments(const Call& call, const Shape& pads) {
  return {.attributes = {{"strides", call.attribute<Shape>("strides")},
                         {"dilations", call.attribute<Shape>("dilations")},
                         {"pads", pads}}};
}

/// The same with the pads that `auto_pad` asks for.
OPDOCK_PREPARING inline CalleeArgs window_over(const Call& call, const Value& images,
                                               const Shape& kernel) {
  const AutoPad mode = auto_pad(call);
  const int64_t rank = std::ssize(kernel);
  expect_rank(images, rank + 2, "the images");
  if (mode == AutoPad::none) return window_arguments(call, call.attribute<Shape>("pads"));
  const GeneralWindow window(call, kernel);
  Shape pads(2 * rank);
  for (int64_t i = 0; mode != AutoPad::valid && i < rank; ++i) {
    const WindowAxis& axis = window.axes[i];
    const int64_t covered = ((images.dim(2 + i) + axis.stride - 1) % axis.stride) + 1;
    const int64_t total = std::max<int64_t>(axis.extent() - covered, 0);
    pads[i] = mode == AutoPad::same_upper ? total / 2 : total - (total / 2);
    pads[rank + i] = total - pads[i];
  }
  return window_arguments(call, pads);
}

/// The kernel of a convolution's weights.
OPDOCK_PREPARING inline Shape kernel_of(const Call& call, const Value& weights) {
  const Shape kernel = subshape(expect_rank_from(weights, 3, "the weights").shape(), 2);
  const auto declared = call.attribute<Shape>("kernel_shape");
  require(declared.empty() || declared == kernel, "kernel_shape is {}, but the weights are {}",
          declared, weights.shape());
  return kernel;
}

/// As the attributes of `with_convolution` say. The op must use "convolution".
OPDOCK_PREPARING inline Value convolve(const Call& call, const Value& images, const Value& weights,
                                       const std::optional<Value>& bias = {}) {
  CalleeArgs args = window_over(call, images, kernel_of(call, weights));
  args.attributes.emplace_back("groups", integer(call, "group"));
  return call.invoke("convolution", {images, weights, bias}, args);
}

}  // namespace opdock::onnx
