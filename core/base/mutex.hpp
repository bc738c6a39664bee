#pragma once

namespace opdock::detail {

/// A mutex that a forked child never finds locked, since `fork` waits for its holder.
/// All instances map onto a few std::mutexes, so two may be the same lock: hold one briefly, and
/// take no other meanwhile.
class Mutex {
 public:
  void lock();
  void unlock();
};

}  // namespace opdock::detail
