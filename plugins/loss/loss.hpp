#pragma once

#include <opdock/plugin.hpp>

namespace opdock::loss {

void add_ctc(Ops& ops);

}  // namespace opdock::loss
