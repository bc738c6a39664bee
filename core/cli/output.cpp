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
                          row[column], widths[column]);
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
  fmt::print("{}: {}\n{}\n", label, detail::to_text(result.dtype(), result.shape()),
             array_text(result));
}

}  // namespace opdock::cli
