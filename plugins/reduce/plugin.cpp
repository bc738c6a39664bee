#include "reduce.hpp"

OPDOCK_PLUGIN("reduce", "1.0", ops) {
  using namespace opdock::reductions;
  add_sums(ops);
  add_extremes(ops);
  add_logarithmic(ops);
  add_predicates(ops);
}
