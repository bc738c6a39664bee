#pragma once

#include <opdock/plugin.hpp>

namespace opdock::random_ops {

void add_continuous(Ops& ops);
void add_discrete(Ops& ops);

/// The sample call of an op that needs no input.
inline constexpr auto from_nothing = "--shape=7,19 --seed=1";

}  // namespace opdock::random_ops
