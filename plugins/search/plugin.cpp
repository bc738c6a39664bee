#include "search.hpp"

OPDOCK_PLUGIN("search", "1.0", ops) {
  using namespace opdock::search;
  add_ranking(ops);
  add_sets(ops);
  add_counting(ops);
}
