#include <fmt/ranges.h>

#include <opdock/message.hpp>
#include <opdock/weights_format.hpp>

namespace opdock {

WeightsFormat weights_format_of(std::string_view name) {
  for (const WeightsFormat format : weights_formats())
    if (opdock::name(format) == name) return format;
  throw std::invalid_argument(fmt::format("no weights format is named '{}'; the formats are {}",
                                          name, fmt::join(weights_formats(), ", ")));
}

Tensor convert_weights(const Tensor& weights, WeightsFormat from, WeightsFormat to) {
  for (const WeightsFormat format : {from, to})
    detail::ensure(!name(format).empty(), "no weights format has the number {}", ordinal(format));
  const int64_t rank = weights.rank();
  detail::ensure(rank >= 3 && rank <= 5,
                 "{} weights of a 1-D, 2-D or 3-D kernel have rank 3, 4 or 5, but got shape {}",
                 from, weights.shape());
  const Shape source = weights_axes(from, rank);
  const Shape target = weights_axes(to, rank);
  Shape axes(rank);
  for (int64_t axis = 0; axis < rank; ++axis) axes[target[axis]] = source[axis];
  return weights.permute(axes).clone();
}

}  // namespace opdock
