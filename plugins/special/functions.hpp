// Each is NaN outside its domain.
#pragma once

#include <limits>

namespace opdock::special {

inline constexpr double nan = std::numeric_limits<double>::quiet_NaN();
inline constexpr double infinity = std::numeric_limits<double>::infinity();

double log_gamma(double x);
double digamma(double x);
double betainc(double a, double b, double x);
double zeta(double x, double q);
double polygamma(double n, double x);

}  // namespace opdock::special
