// How the subcommands hand over tables and results.
#pragma once

#include <opdock/io.hpp>

#include "cli/commands.hpp"

namespace opdock::cli {

std::string join(const Words& words, std::string_view separator);

/// "1 op" or "2 ops".
std::string counted(size_t count, std::string_view noun);

/// The text with control characters and bytes that are not UTF-8 written as escapes, so that a name
/// from a file cannot steer a terminal.
std::string visible(std::string_view text);

/// Prints aligned columns. `alignment` has a '<' or '>' for each.
void print_table(const std::vector<Words>& rows, std::string_view alignment,
                 std::string_view indent = "");

/// Writes an archive if the path ends in .npz, or has no array file's ending and there are several
/// results; else an .npy file.
void save_results(const std::filesystem::path& path, const NamedTensors& results);

/// Prints an array under a line with its name, type and shape.
void print_result(std::string_view label, const Tensor& result);

}  // namespace opdock::cli
