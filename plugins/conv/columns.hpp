#pragma once

#include <opdock/plugin.hpp>

namespace opdock::conv {

void add_columns(Ops& ops);

}  // namespace opdock::conv
