// Running ahead of time what depends on constants alone.
#pragma once

#include <mutex>
#include <unordered_map>

#include "base/mutex.hpp"
#include "engine/launch.hpp"

namespace opdock::detail {

/// Lets the plans of one graph share computed constants, such as packed weights. It goes by
/// content, so an op need not say what a constant depends on.
class ConstantPool {
 public:
  /// Memory that holds the same bytes as `fresh`: an earlier copy if one is still in use.
  std::shared_ptr<std::byte> share(std::shared_ptr<std::byte> fresh, int64_t bytes);

 private:
  Mutex mutex_;
  std::unordered_multimap<size_t, std::pair<std::weak_ptr<std::byte>, int64_t>> by_hash_;
  size_t swept_at_ = 0;
};

struct Folding {
  Target target;
  ConstantPool* pool = nullptr;
  bool includes_sources = false;  ///< Whether to run steps that read nothing at all.
  int64_t most_bytes = 0;         ///< Of all that it computes.
  int64_t most_bytes_each = 0;    ///< A step that uses a larger buffer is left alone.
};

/// Runs and removes those of the steps from `first_step` on that need no input, and makes constants
/// of what they wrote. They must write only buffers from `first_buffer` on. Returns the bytes kept:
/// those that other steps read or that `results` show.
int64_t fold_constants(Work& work, size_t first_step, size_t first_buffer,
                       const std::vector<View>& results, const Folding& folding);

/// Throws the Error of a run that needs more memory than its caller allows.
void check_memory(int64_t bytes, int64_t most_bytes);

}  // namespace opdock::detail
