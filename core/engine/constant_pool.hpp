#pragma once

#include <unordered_map>

#include "base/mutex.hpp"
#include "engine/provenance.hpp"

namespace opdock::detail {

/// Lets the plans of one graph, on any threads, share computed constants such as packed weights. It
/// owns none: each lasts as long as some plan uses it.
class ConstantPool {
 public:
  using Elements = std::shared_ptr<const void>;

  /// The constant with this provenance, or null.
  Elements find(const std::string& provenance);

  /// What to use in the place of `fresh`, which was computed for `node`: an equal constant of that
  /// node if there is one. `find` gives the result for `provenance`, unless that has no text.
  Elements share(Elements fresh, int64_t bytes, const std::string& node, Provenance provenance);

  /// The same for anything else that plans derive from constants. It is not compared.
  Elements remember(const Elements& derived, Provenance provenance);

 private:
  using Watched = std::weak_ptr<const void>;

  Elements equal_to(Elements fresh, int64_t bytes, const std::string& node);
  void sweep();

  Mutex mutex_;
  std::unordered_map<std::string, Watched> by_provenance_;
  /// For kernels whose states differ, or cannot be compared, although their results are equal.
  std::map<std::pair<std::string, int64_t>, std::vector<Watched>> by_node_and_size_;
  size_t swept_at_ = 0;
};

}  // namespace opdock::detail
