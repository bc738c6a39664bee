#pragma once

#include "registry/binding.hpp"

namespace opdock::detail {

/// Checks a plugin's version and collects its ops, publishing nothing. Throws Error with the cause.
std::shared_ptr<const LoadedPlugin> stage_plugin(const od_plugin& plugin,
                                                 std::shared_ptr<const void> library,
                                                 std::filesystem::path path);

}  // namespace opdock::detail
