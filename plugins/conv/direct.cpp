// Convolution as one matrix product, which reads the windows in place.
#include "common/kernels/gemm.hpp"
#include "conv/algorithms.hpp"

namespace opdock::conv {
namespace {

OPDOCK_PREPARING Value padded_with(const Value& fill, const Value& x, const Shape& widths) {
  Shape shape = x.shape();
  for (int64_t axis = 0; axis < x.rank(); ++axis)
    shape[axis] = checked_sum(shape[axis], checked_sum(widths[2 * axis], widths[(2 * axis) + 1]));
  const Value whole = Call(x.call()).allocate(x.dtype(), shape);
  whole.assign(fill);
  Value inside = whole;
  for (int64_t axis = 0; axis < x.rank(); ++axis)
    inside = inside.slice(axis, widths[2 * axis], x.dim(axis));
  inside.assign(x);
  return whole;
}

}  // namespace

OPDOCK_PREPARING Value windows_of(const Value& x, const Window& window,
                                  const std::optional<Value>& fill) {
  Shape widths{0, 0};
  for (const WindowAxis& axis : window.spatial()) {
    const int64_t end = axis.start(axis.output - 1) + axis.extent();
    widths.push_back(std::max<int64_t>(axis.padding, 0));
    widths.push_back(std::max<int64_t>(end - axis.input, 0));
  }
  widths.resize(widths.size() + 2);
  // Undilated, a kernel row is then one contiguous run.
  const Value padded = (widths == Shape(widths.size()) ? x
                        : fill                         ? padded_with(*fill, x, widths)
                                                       : x.pad(widths))
                           .dense();

  Shape sizes(2 * x.rank() - 2, x.dim(-1));
  Shape steps(sizes.size(), 1);
  sizes[0] = x.dim(0);
  steps[0] = padded.stride(0);
  int64_t offset = 0;
  for (int64_t i = 1; const WindowAxis& axis : window.spatial()) {
    const int64_t pitch = padded.stride(i);
    offset += std::max<int64_t>(-axis.padding, 0) * pitch;
    sizes[i] = axis.output;
    steps[i] = axis.output > 1 ? axis.stride * pitch : 0;
    sizes[window.rank + i] = axis.kernel;
    steps[window.rank + i] = axis.kernel > 1 ? axis.dilation * pitch : 0;
    ++i;
  }
  return padded.view(offset, sizes, steps);
}

OPDOCK_PREPARING Value direct(const Call& call, const Value& x, const Value& weights,
                              const Window& window) {
  return gemm::contract(call, windows_of(x, window), weights, window.rank + 1);
}

OPDOCK_PREPARING Value direct_on_bytes(const Call& call, const gemm::QuantisedFactors& factors,
                                       const Window& window) {
  const auto& [x, weights, quantisation] = factors;
  return gemm::contract(call, windows_of(x, window, quantisation.a_zero), weights, window.rank + 1,
                        &quantisation);
}

OPDOCK_PREPARING Value dense(const Call& call, const Value& x, const Value& weights,
                             const Window& window) {
  if (const auto bytes = gemm::quantised_factors(call, x, weights))
    return direct_on_bytes(call, *bytes, window);
  const auto algorithm = call.as_written()                        ? direct
                         : winograd_pays(x, weights, window)      ? winograd
                         : winograd_line_pays(x, weights, window) ? winograd_line
                                                                  : direct;
  return algorithm(call, x, weights, window);
}

OPDOCK_PREPARING Value absorb_padding(const Value& images, const ImageLayout& layout,
                                      Window& window) {
  const auto [inside, widths] = images.unpad();
  const int64_t channel_axis = layout.channel_axis();
  if (inside.dim(0) != images.dim(0) || inside.dim(channel_axis) != images.dim(channel_axis))
    return images;
  for (int64_t i = channel_axis == 1 ? 2 : 1; WindowAxis & axis : window.spatial()) {
    axis.padding += widths[2 * i];
    axis.input = inside.dim(i++);
  }
  return inside;
}

}  // namespace opdock::conv
