#pragma once

#include <opdock/sdk/call.hpp>

namespace opdock::onnx {

/// The discrete Fourier transform of x [..., n, 2], whose last axis holds a real and an imaginary
/// part, as float64. The inverse divides by n. It takes n log n for every n.
Value fourier(const Value& x, bool is_inverse);

}  // namespace opdock::onnx
