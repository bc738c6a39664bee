// What --json prints. Bytes of a name that are not UTF-8 become U+FFFD.
#pragma once

#include "cli/survey.hpp"

namespace opdock::cli {

void print_json(const std::vector<OpClass>& ops);
void print_json(const std::vector<Plugin>& plugins, const std::vector<LoadFailure>& failures);
void print_json(const Survey& survey);

}  // namespace opdock::cli
