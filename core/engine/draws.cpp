#include "engine/draws.hpp"

#include <pthread.h>

#include <mutex>
#include <optional>
#include <random>

#include "base/mutex.hpp"

namespace opdock::detail {
namespace {

constinit Mutex mutex;  // Also for the callers' generators, which threads may share.
constinit std::optional<std::mt19937_64> entropy;

[[gnu::constructor]] void prepare_for_forks() {
  pthread_atfork(nullptr, nullptr, [] { entropy.reset(); });
}

Generator fresh_state() {
  if (!entropy) {
    std::random_device device;
    entropy.emplace(uint64_t{device()} << 32 | device());
  }
  // The root is or-ed into each draw, so one with few bits set mixes best.
  return {(*entropy)() & 0xFF, (*entropy)()};
}

}  // namespace

void take_draws(const Shape& counts, Generator* generator, Generator* states) {
  const std::scoped_lock lock(mutex);
  for (size_t i = 0; i < counts.size(); ++i) {
    states[i] = generator != nullptr ? *generator : fresh_state();
    if (generator != nullptr) generator->advance(counts[i]);
  }
}

}  // namespace opdock::detail
