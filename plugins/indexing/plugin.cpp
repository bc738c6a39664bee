#include "indexing.hpp"

OPDOCK_PLUGIN("indexing", "1.0", ops) {
  using namespace opdock::indexing;
  add_gathering(ops);
  add_scattering(ops);
  add_segments(ops);
  add_masking(ops);
}
