// The ways to compute a convolution. Images are channels-last, weights are YXIO, and both have the
// result's type, float32 or float64. Neither they nor the result are empty.
#pragma once

#include "common/kernels/gemm.hpp"
#include "common/operands/window.hpp"

namespace opdock::conv {

/// What each output pixel reads: a view [batch, pixels..., taps..., channels] of x, padded with 0
/// or with `fill`.
Value windows_of(const Value& x, const Window& window, const std::optional<Value>& fill = {});

/// The reverse: images in which each pixel is the sum of the elements of `windows` that lie on it.
Value sum_of_windows(const Call& call, const Value& windows, const Window& window);

/// Weights [kernel..., iC, oC], as one matrix product that reads the windows in place.
Value direct(const Call& call, const Value& x, const Value& weights, const Window& window);

/// The same for 8-bit integers. The padding stands for zero, so it holds the zero point.
Value direct_on_bytes(const Call& call, const gemm::QuantisedFactors& factors,
                      const Window& window);

/// Whether `winograd` applies, and is enough of a gain.
bool winograd_pays(const Value& x, const Value& weights, const Window& window);

/// The same as `direct` for 3 x 3 kernels, with a quarter of the multiplications.
Value winograd(const Call& call, const Value& x, const Value& weights, const Window& window);

/// The same two for kernels that extend along one axis, with about half of the multiplications.
bool winograd_line_pays(const Value& x, const Value& weights, const Window& window);
Value winograd_line(const Call& call, const Value& x, const Value& weights, const Window& window);

/// Whichever of those is quickest, of the ones that the call allows.
Value dense(const Call& call, const Value& x, const Value& weights, const Window& window);

/// Weights [kernel..., iC, multiplier], each channel being filtered apart from the others.
Value depthwise(const Call& call, const Value& x, const Value& weights, const Window& window);

/// Weights [kernel..., oC, iC]. `window` is that of the convolution from the result to x.
Value transposed(const Call& call, const Value& x, const Value& weights, const Window& window);

/// `dense` or `depthwise` for weights [kernel..., iC / groups, oC], in as many groups as that
/// implies.
Value grouped(const Call& call, const Value& x, const Value& weights, const Window& window);

/// `transposed` for weights [kernel..., oC / groups, iC].
Value grouped_transposed(const Call& call, const Value& x, const Value& weights,
                         const Window& window, int64_t groups);

/// Whether the call allows `by_phases`, and each position of the result takes equally many taps.
bool has_even_phases(const Call& call, const Window& window);

/// The same as `grouped_transposed`, by way of `grouped`.
Value by_phases(const Call& call, const Value& x, const Value& weights, const Window& window,
                int64_t groups);

/// Runs an algorithm on operands of any float types, which may be empty. The result has `shape`.
template <class Algorithm>
Value compute(const Algorithm& algorithm, const Value& x, const Value& weights,
              const Window& window, const Shape& shape) {
  const Call call(x.call());
  const DType type = dispatch<Floats>(common_type(x.dtype(), weights.dtype()),
                                      []<class T>() { return dtype_of<T>(); });
  if (x.size() > 0 && weights.size() > 0 && element_count(shape) > 0)
    return algorithm(call, x.as(type), weights.as(type), window);
  const Value zeros = call.allocate(type, shape);
  zeros.assign(call.constant(0.0F));
  return zeros;
}

/// If an earlier op padded only the spatial axes of the images, makes that padding the fitted
/// window's, and gives what lies inside it.
Value absorb_padding(const Value& images, const ImageLayout& layout, Window& window);

}  // namespace opdock::conv
