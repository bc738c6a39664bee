#include <fmt/ranges.h>

#include <opdock/message.hpp>

namespace opdock::detail {

std::string to_text(const Shape& shape) { return fmt::format("[{}]", fmt::join(shape, ", ")); }

std::string to_text(DType dtype, const Shape& shape) {
  return fmt::format("{}{}", name(dtype), to_text(shape));
}

std::string visible(std::string_view text) {
  const std::string literal = fmt::format("{:?}", text);
  std::string shown;
  for (size_t i = 1; i + 1 < literal.size(); ++i) {
    if (literal[i] == '\\' && (literal[i + 1] == '\\' || literal[i + 1] == '"')) ++i;
    shown += literal[i];
  }
  return shown;
}

}  // namespace opdock::detail
