#pragma once

#include <opdock/plugin.hpp>

namespace opdock::conv {

void add_general(Ops& ops);

}  // namespace opdock::conv
