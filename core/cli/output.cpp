#include "cli/output.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cctype>

#include "cli/array_text.hpp"

namespace opdock::cli {

std::string join(const Words& words, std::string_view separator) {
  return fmt::to_string(fmt::join(words, separator));
}

std::string counted(size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string shell_word(std::string_view text) {
  const auto is_plain = [](unsigned char letter) {
    return std::isalnum(letter) != 0 ||
           std::string_view("+,-./:@_").find(letter) != std::string_view::npos;
  };
  if (!text.empty() && std::ranges::all_of(text, is_plain)) return std::string(text);
  const bool needs_escapes = visible(text) != text;
  std::string word = needs_escapes ? "$'" : "'";
  for (const char letter : text) {
    if (needs_escapes && !is_plain(letter)) {
      word += fmt::format("\\{:03o}", static_cast<uint8_t>(letter));
    } else {
      word += letter == '\'' ? R"('\'')" : std::string(1, letter);
    }
  }
  return word + "'";
}

void print_table(const std::vector<Words>& rows, std::string_view alignment,
                 std::string_view indent) {
  constexpr size_t widest_padded = 48;  // One long name should not push every row aside.
  std::vector<size_t> widths(alignment.size());
  for (const Words& row : rows)
    for (size_t column = 0; column < row.size(); ++column)
      widths[column] = std::max(widths[column], std::min(row[column].size(), widest_padded));
  for (const Words& row : rows) {
    std::string line(indent);
    for (size_t column = 0; column < row.size(); ++column)
      line += fmt::format(fmt::runtime(alignment[column] == '<' ? "{:<{}}  " : "{:>{}}  "),
                          visible(row[column]), widths[column]);
    fmt::print("{}\n", line.erase(line.find_last_not_of(' ') + 1));
  }
}

void print_result(std::string_view label, const Tensor& result) {
  fmt::print("{}: {}\n{}\n", visible(label), to_text(result.dtype(), result.shape()),
             array_text(result));
}

}  // namespace opdock::cli
