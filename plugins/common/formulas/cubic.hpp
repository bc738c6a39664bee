#pragma once

namespace opdock {

/// Keys's kernel for cubic interpolation, at a distance of at most 2.
constexpr double keys_cubic(double d, double a) {
  return d <= 1 ? ((((a + 2) * d) - (a + 3)) * d * d) + 1 : a * (d - 1) * (d - 2) * (d - 2);
}

}  // namespace opdock
