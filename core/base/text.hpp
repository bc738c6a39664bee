// Reading numbers and lists from text.
#pragma once

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace opdock::detail {

/// The decimal integer that is the whole of the text, if it is one that fits.
inline std::optional<int64_t> as_integer(std::string_view text) {
  int64_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc{} && end == text.end() ? std::optional(number) : std::nullopt;
}

/// The entries between separators. Unlike in `std::views::split`, a last separator starts no entry.
inline std::vector<std::string_view> split_at(char separator, std::string_view list) {
  std::vector<std::string_view> entries;
  while (!list.empty()) {
    entries.push_back(list.substr(0, list.find(separator)));
    list.remove_prefix(std::min(entries.back().size() + 1, list.size()));
  }
  return entries;
}

}  // namespace opdock::detail
