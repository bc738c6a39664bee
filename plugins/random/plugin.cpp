#include "random.hpp"

OPDOCK_PLUGIN("random", "1.0", ops) {
  opdock::random_ops::add_continuous(ops);
  opdock::random_ops::add_discrete(ops);
  opdock::random_ops::add_named(ops);
}
