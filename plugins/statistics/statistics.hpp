#pragma once

#include <opdock/plugin.hpp>

namespace opdock::statistics {

void add_totals(Ops& ops);
void add_positions(Ops& ops);
void add_scans(Ops& ops);

}  // namespace opdock::statistics
