#pragma once

#include <opdock/tensor.hpp>
#include <optional>
#include <string>

namespace opdock::cli {

/// Nothing if the shapes are equal and the elements agree; else how many differ, and the worst.
/// Floats agree if |got - want| <= atol + rtol * |want| or both are NaN. Integers must be equal.
std::optional<std::string> difference(const Tensor& got, const Tensor& want, double rtol,
                                      double atol);

}  // namespace opdock::cli
