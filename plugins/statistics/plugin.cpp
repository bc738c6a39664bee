#include "statistics.hpp"

OPDOCK_PLUGIN("statistics", "1.0", ops) {
  using namespace opdock::statistics;
  add_totals(ops);
  add_positions(ops);
  add_scans(ops);
}
