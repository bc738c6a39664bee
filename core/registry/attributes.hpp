// Attributes as they cross the C boundary.
#pragma once

#include <opdock/attribute.hpp>

namespace opdock::detail {

/// The value as another type, if it serves as one.
std::optional<Attribute> converted(const Attribute& value, AttributeType type);

/// "0.5", "[1, 2]" or "\"edge\"", cut short if it is long.
std::string value_text(const Attribute& value);

/// Checks and copies what an op declares.
std::vector<AttributeSpec> specs_from(const od_declaration* declarations, int64_t count);

/// "low=0,high=1", as `OpClass::params` gives it.
std::string params_text(const std::vector<AttributeSpec>& specs);

}  // namespace opdock::detail
