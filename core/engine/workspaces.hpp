#pragma once

#include <mutex>
#include <vector>

#include "base/mutex.hpp"
#include "tensor/memory.hpp"

namespace opdock::detail {

/// A pool of workspaces. Each run leases one, so it holds as many as have been in use at once.
class Workspaces {
  struct Block {
    std::shared_ptr<std::byte> memory;
    int64_t bytes = 0;
  };

 public:
  /// One run's hold on a workspace.
  class Lease {
   public:
    explicit Lease(Workspaces& pool) : pool_(pool) {
      const std::scoped_lock lock(pool_.mutex_);
      if (pool_.spares_.empty()) {
        pool_.spares_.reserve(++pool_.count_);  // So that giving it back cannot fail.
        return;
      }
      block_ = std::move(pool_.spares_.back());
      pool_.spares_.pop_back();
    }

    ~Lease() {
      const std::scoped_lock lock(pool_.mutex_);
      pool_.spares_.push_back(std::move(block_));
    }

    Lease(const Lease&) = delete;
    Lease& operator=(const Lease&) = delete;

    /// Aligned memory. What it held before may be lost.
    std::byte* at_least(int64_t bytes) {
      if (block_.bytes < bytes) {
        block_ = {};
        block_ = {allocate_bytes(bytes), bytes};
      }
      return block_.memory.get();
    }

   private:
    Workspaces& pool_;
    Block block_;
  };

 private:
  Mutex mutex_;
  std::vector<Block> spares_;
  size_t count_ = 0;
};

}  // namespace opdock::detail
