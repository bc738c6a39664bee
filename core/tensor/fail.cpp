#include "tensor/fail.hpp"

namespace opdock::detail {

std::string to_text(const Shape& shape) {
  std::string text;
  for (const int64_t size : shape) text += fmt::format("{}{}", text.empty() ? "" : ", ", size);
  return fmt::format("[{}]", text);
}

std::string to_text(DType dtype, const Shape& shape) {
  return fmt::format("{}{}", name(dtype), to_text(shape));
}

}  // namespace opdock::detail
