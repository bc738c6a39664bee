#pragma once

#include <fmt/format.h>
#if FMT_VERSION >= 110000
#include <fmt/ranges.h>  // For `fmt::join(weights_formats(), ...)`, which format.h had before.
#endif

#include <opdock/tensor.hpp>
#include <opdock/weights_axes.hpp>

namespace opdock {

/// The format with exactly this name. Throws std::invalid_argument for any other text.
OPDOCK_API WeightsFormat weights_format_of(std::string_view name);

/// A row-major copy, in another format, of the weights of a 1-D, 2-D or 3-D convolution.
OPDOCK_API Tensor convert_weights(const Tensor& weights, WeightsFormat from, WeightsFormat to);

}  // namespace opdock

/// Formats a WeightsFormat as its name.
template <>
struct fmt::formatter<opdock::WeightsFormat> : fmt::formatter<fmt::string_view> {
  auto format(opdock::WeightsFormat value, format_context& context) const {
    return formatter<fmt::string_view>::format(opdock::name(value), context);
  }
};
