#include "cli/files.hpp"

#include <unistd.h>

#include <iostream>
#include <opdock/io.hpp>
#include <opdock/message.hpp>
#include <utility>

#include "cli/commands.hpp"

namespace opdock::cli {

std::filesystem::path input_path(const std::string& word) {
  if (word != "-") return word;
  static bool is_taken = false;
  if (std::exchange(is_taken, true))
    throw UsageError("'-' is given twice, but can be read only once");
  return "/dev/stdin";
}

Graph load_graph(const std::string& word) {
  const std::filesystem::path path = input_path(word);
  return word == "-" ? Graph::load(std::cin) : Graph::load(path);
}

void save_results(const std::string& word, const NamedTensors& results) {
  if (word == "-" && isatty(STDOUT_FILENO) != 0)
    throw UsageError("'-' would write an array file to the terminal; redirect standard output");
  const std::filesystem::path path = word == "-" ? "/dev/stdout" : word;
  if (results.size() == 1 && path.extension() != ".npz") {
    save_array(path, results.begin()->second);
    return;
  }
  detail::ensure(path.extension() != ".npy",
                 "{} can hold one array, but there are {} results; save them to an .npz file", word,
                 results.size());
  save_arrays(path, results);
}

}  // namespace opdock::cli
