// What the topics of the search plugin share.
#pragma once

#include "common/operands/integer_inputs.hpp"

namespace opdock::search {

using namespace common;

void add_ranking(Ops& ops);
void add_sets(Ops& ops);
void add_counting(Ops& ops);

}  // namespace opdock::search
