#include "shape.hpp"

OPDOCK_PLUGIN("shape", "1.0", ops) {
  using namespace opdock::shape_ops;
  add_passing(ops);
  add_reshaping(ops);
  add_slicing(ops);
  add_joining(ops);
  add_padding(ops);
  add_blocks(ops);
  add_creation(ops);
}
