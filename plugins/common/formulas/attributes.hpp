// The float attributes that a formula lists, for each op that uses the formula.
#pragma once

#include <opdock/plugin.hpp>
#include <span>

namespace opdock::elementwise {

/// A name and a default; see family.hpp.
struct FloatAttribute {
  const char* name;
  double fallback;
};

OPDOCK_PREPARING inline OpSpec& with_attributes(OpSpec& op,
                                                std::span<const FloatAttribute> listed) {
  for (const auto& [name, fallback] : listed) op.attribute(name, fallback);
  return op;
}

}  // namespace opdock::elementwise
