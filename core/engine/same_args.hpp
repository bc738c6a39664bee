// Whether two calls have the same arguments.
#pragma once

#include <algorithm>
#include <bit>
#include <opdock/op.hpp>

#include "engine/step.hpp"

namespace opdock::detail {

inline bool same_bits(double a, double b) {
  return std::bit_cast<uint64_t>(a) == std::bit_cast<uint64_t>(b);
}

/// Whether the tensors among the attributes stay as they are, as a model's do. If not, each is like
/// no other.
enum class TensorAttributes { may_change, are_fixed };

template <TensorAttributes Kind>
bool same_attribute(const Attributes::value_type& a, const Attributes::value_type& b) {
  const auto equals_b = [&]<class T>(const T& value) {
    if constexpr (std::same_as<T, Tensor>) {
      return Kind == TensorAttributes::are_fixed &&
             are_small_and_equal(value, std::get<T>(b.second));
    } else if constexpr (std::same_as<T, double>) {
      return same_bits(value, std::get<T>(b.second));
    } else if constexpr (std::same_as<T, std::vector<double>>) {
      return std::ranges::equal(value, std::get<T>(b.second), same_bits);
    } else {
      return value == std::get<T>(b.second);
    }
  };
  return a.first == b.first && a.second.index() == b.second.index() &&
         std::visit(equals_b, a.second);
}

/// Floats go by their bits, since -0 and 0 can give different results.
template <TensorAttributes Kind = TensorAttributes::may_change>
[[gnu::always_inline]] inline bool same_args(const Args& a, const Args& b) {
  const double* real = a.scalar ? std::get_if<double>(&*a.scalar) : nullptr;
  return a.scalar == b.scalar &&
         (real == nullptr || same_bits(*real, std::get<double>(*b.scalar))) &&
         std::ranges::equal(a.params, b.params, same_bits) && a.iargs == b.iargs &&
         a.bargs.size() == b.bargs.size() && (a.bargs.empty() || a.bargs == b.bargs) &&
         a.dargs == b.dargs && a.axes == b.axes && a.keep_dims == b.keep_dims &&
         a.all_distances == b.all_distances && a.shape == b.shape && a.dtype == b.dtype &&
         a.seed == b.seed && a.generator == b.generator && a.fixed_weights == b.fixed_weights &&
         a.threads == b.threads && a.outputs == b.outputs && a.opset == b.opset &&
         a.absent_inputs == b.absent_inputs && a.attributes.size() == b.attributes.size() &&
         (a.attributes.empty() ||
          std::ranges::equal(a.attributes, b.attributes, same_attribute<Kind>));
}

}  // namespace opdock::detail
