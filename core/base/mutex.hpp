#pragma once

namespace opdock::detail {

/// A mutex that a forked child never finds locked, since `fork` waits for its holder.
/// Mutexes share a few real ones, so hold one briefly, and take no other meanwhile.
class Mutex {
 public:
  void lock();
  void unlock();
};

}  // namespace opdock::detail
