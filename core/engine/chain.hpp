#pragma once

#include <array>

#include "engine/launch.hpp"

namespace opdock::detail {

/// The most reads and instructions that fusion puts in one step.
inline constexpr int most_reads = 16;
inline constexpr int most_instructions = 32;

/// Where each of a step's reads, and each result of its chain, lies for the current block.
using Slots = std::array<const void*, most_reads + most_instructions>;

/// Runs a step's instructions over one block, handing results on through cache-sized buffers.
class Chain {
 public:
  /// `uniform` has a bit for each read whose elements are all equal within a block. `capacity` is
  /// the longest block. With `stores`, the last instruction writes to `evaluate`'s `out`.
  Chain(const Step& step, uint32_t uniform, int64_t capacity, bool stores);

  /// True if one element of the read is enough, and it need not be spread over the block.
  bool takes_single(size_t read) const { return (single_ >> read & 1) != 0; }

  int64_t scratch_bytes() const { return scratch_bytes_; }

  /// The program's draw that it makes, or -1.
  int draw() const { return draw_; }

  /// `slots` holds the reads and gets the results. False if a kernel failed.
  bool evaluate(Slots& slots, std::byte* scratch, void* out, int64_t first, int64_t n,
                Runner& runner) const {
    for (const Call& call : calls_) {
      const void* in[OD_MAX_OPERANDS];
      in[0] = slots[call.sources[0]];
      in[1] = slots[call.sources[1]];
      for (int k = 2; k < call.count; ++k) in[k] = slots[call.sources[k]];
      void* target = call.offset < 0 ? out : scratch + call.offset;
      slots[call.slot] = target;
      if (!runner.succeeded(call.function(call.state, in, target, first, n, &runner), *call.kernel))
        return false;
    }
    return true;
  }

 private:
  struct Call {
    od_map_function function;
    const void* state;
    int64_t offset;  ///< Of its result in the scratch; negative for `out`.
    uint8_t slot;
    uint8_t count;
    uint8_t sources[OD_MAX_OPERANDS];
    std::shared_ptr<const Kernel> kernel;
  };

  std::vector<Call> calls_;
  uint32_t single_;
  int64_t scratch_bytes_ = 0;
  int draw_ = -1;
};

}  // namespace opdock::detail
