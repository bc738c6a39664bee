#pragma once

#include <opdock/tensor.hpp>
#include <string>

namespace opdock::cli {

/// What NumPy's `print` shows: wrapped at 75 columns, and only the edges above 1,000 elements.
std::string array_text(const Tensor& array);

/// The element at a row-major position, and that position as indices: "[1, 0]".
std::string element_text(const Tensor& array, int64_t position);
std::string index_text(const Shape& shape, int64_t position);

}  // namespace opdock::cli
