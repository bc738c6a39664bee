// Serving programs that were compiled with the RunOptions of another release.
#pragma once

#include <opdock/graph.hpp>

#include "engine/editions.hpp"

namespace opdock::detail {

template <>
RunOptions upgraded(const RunOptions& earlier, int edition);

}  // namespace opdock::detail
