#pragma once

#include <opdock/registry.hpp>
#include <string>
#include <vector>

namespace opdock::detail {

/// "transform_strict/29".
std::string key_text(Key key);

/// "transform_strict/tanh", or the name alone for a custom op.
std::string qualified(Category category, std::string_view op_name);

/// "'a', 'b'", cut short if there are many; or "none".
std::string listed(const std::vector<std::string>& names);

/// "; did you mean ...?" with the candidates closest to `wanted`, or nothing if none is close. A
/// candidate is also compared by what follows its last slash.
std::string suggest(std::string_view wanted, const std::vector<std::string>& candidates);

/// A line for each library that failed to load, each beginning with a line break.
std::string load_failures(const Registry& registry);

}  // namespace opdock::detail
