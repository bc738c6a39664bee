// The files that a command line names, where "-" is standard input or output.
#pragma once

#include <opdock/graph.hpp>

namespace opdock::cli {

/// The path to read. Throws if it is standard input, and that was asked for before.
std::filesystem::path input_path(const std::string& word);

Graph load_graph(const std::string& word);

/// Writes an archive if the word ends in .npz, or has no array file's ending and there are several
/// results; else an .npy file.
void save_results(const std::string& word, const NamedTensors& results);

}  // namespace opdock::cli
