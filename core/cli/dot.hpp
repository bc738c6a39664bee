#pragma once

#include "cli/survey.hpp"

namespace opdock::cli {

/// Prints the needed nodes in Graphviz's language. A constant is a line in the label of its user.
void print_dot(const Survey& survey);

}  // namespace opdock::cli
