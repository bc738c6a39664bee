// How the subcommands print tables and results.
#pragma once

#include <opdock/io.hpp>
#include <opdock/message.hpp>

#include "cli/commands.hpp"

namespace opdock::cli {

using detail::to_text;
using detail::visible;

std::string join(const Words& words, std::string_view separator);

/// "1 op" or "2 ops".
std::string counted(size_t count, std::string_view noun);

/// The text as one word of a shell's command, quoted if need be.
std::string shell_word(std::string_view text);

/// Prints aligned columns. `alignment` has a '<' or '>' for each.
void print_table(const std::vector<Words>& rows, std::string_view alignment,
                 std::string_view indent = "");

/// Prints an array under a line with its name, type and shape.
void print_result(std::string_view label, const Tensor& result);

}  // namespace opdock::cli
