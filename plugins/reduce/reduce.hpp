#pragma once

#include <opdock/plugin.hpp>

#include "common/reductions/reductions.hpp"

namespace opdock::reductions {

void add_sums(Ops& ops);
void add_extremes(Ops& ops);
void add_logarithmic(Ops& ops);
void add_predicates(Ops& ops);

}  // namespace opdock::reductions
