#include "cli/compare.hpp"

#include <cmath>
#include <opdock/message.hpp>

#include "cli/array_text.hpp"

namespace opdock::cli {

std::optional<std::string> difference(const Tensor& got, const Tensor& want, double rtol,
                                      double atol) {
  if (got.shape() != want.shape())
    return fmt::format("got {}, but expected {}", detail::to_text(got.dtype(), got.shape()),
                       detail::to_text(want.dtype(), want.shape()));
  const auto x = got.to_vector<double>();
  const auto y = want.to_vector<double>();
  // A double cannot tell large integers apart.
  const bool exact = !is_float(got.dtype()) && !is_float(want.dtype());
  const Shape x_bits = exact ? got.to_vector<int64_t>() : Shape{};
  const Shape y_bits = exact ? want.to_vector<int64_t>() : Shape{};

  int64_t count = 0;
  int64_t worst = 0;
  double worst_excess = -1;
  for (int64_t i = 0; i < got.size(); ++i) {
    const bool equal = x[i] == y[i] || (std::isnan(x[i]) && std::isnan(y[i]));
    if (equal && (!exact || x_bits[i] == y_bits[i])) continue;
    const double allowed = exact ? 0 : atol + (rtol * std::abs(y[i]));
    const bool finite = std::isfinite(x[i]) && std::isfinite(y[i]);
    const double excess = finite ? std::abs(x[i] - y[i]) - allowed : INFINITY;
    if (!exact && excess <= 0) continue;
    ++count;
    if (excess > worst_excess) worst = i;
    worst_excess = std::max(worst_excess, excess);
  }
  if (count == 0) return std::nullopt;
  return fmt::format("{} of {} elements differ; the worst, at {}, is {} instead of {}", count,
                     got.size(), index_text(got.shape(), worst), element_text(got, worst),
                     element_text(want, worst));
}

}  // namespace opdock::cli
