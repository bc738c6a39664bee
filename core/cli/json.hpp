// What --json prints. Bytes of a name that are not UTF-8 become U+FFFD.
#pragma once

#include <opdock/registry.hpp>

namespace opdock::cli {

void print_json(const std::vector<OpClass>& ops);
void print_json(const std::vector<Plugin>& plugins, const std::vector<LoadFailure>& failures);

}  // namespace opdock::cli
