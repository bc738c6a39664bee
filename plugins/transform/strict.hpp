#pragma once

#include "common/formulas/family.hpp"

namespace opdock::elementwise {

/// The two parts of transform_strict.
void add_elementary_functions(const Family& strict);
void add_activations(const Family& strict);

}  // namespace opdock::elementwise
