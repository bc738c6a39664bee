#pragma once

#include <opdock/generator.hpp>
#include <opdock/types.hpp>

namespace opdock::detail {

/// Sets a state for each kernel that draws `counts[i]` numbers, and moves the generator past them.
/// With no generator the states are fresh, in every call and in every forked process.
void take_draws(const Shape& counts, Generator* generator, Generator* states);

}  // namespace opdock::detail
