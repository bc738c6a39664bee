#include "cli/output.hpp"

#include "cli/array_text.hpp"
#include "tensor/fail.hpp"

namespace opdock::cli {

std::string join(const Words& words, std::string_view separator) {
  std::string text;
  for (const std::string& word : words) text.append(&word == words.data() ? "" : separator) += word;
  return text;
}

std::string counted(size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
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

void save_results(const std::filesystem::path& path, const NamedTensors& results) {
  if (results.size() == 1 && path.extension() != ".npz") {
    save_array(path, results.begin()->second);
    return;
  }
  detail::ensure(path.extension() != ".npy",
                 "{} can hold one array, but there are {} results; save them to an .npz file",
                 path.native(), results.size());
  save_arrays(path, results);
}

void print_result(std::string_view label, const Tensor& result) {
  fmt::print("{}: {}\n{}\n", visible(label), detail::to_text(result.dtype(), result.shape()),
             array_text(result));
}

}  // namespace opdock::cli
