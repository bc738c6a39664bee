#pragma once

#include <charconv>
#include <cstdint>
#include <optional>
#include <string_view>

namespace opdock::detail {

/// The decimal integer that is the whole of the text, if it is one that fits.
inline std::optional<int64_t> as_integer(std::string_view text) {
  int64_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc{} && end == text.end() ? std::optional(number) : std::nullopt;
}

}  // namespace opdock::detail
