#pragma once

#include <array>

#include "engine/launch.hpp"
#include "engine/registers.hpp"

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
  Chain(const Step& step, uint32_t uniform, int64_t capacity, bool stores, Isa isa);

  /// The most buffers that a step's chain can need.
  static int64_t buffers_for(const Step& step);

  /// True if one element of the read is enough, and it need not be spread over the block.
  bool takes_single(size_t read) const { return (single_ >> read & 1) != 0; }

  int64_t scratch_bytes() const { return scratch_bytes_; }

  /// The program's draw that it makes, or -1.
  int draw() const { return draw_; }

  /// `slots` holds the reads and gets the results. False if a kernel failed.
  bool evaluate(Slots& slots, std::byte* scratch, void* out, int64_t first, int64_t n,
                Runner& runner) const {
    for (const Call& call : calls_) {
      void* target = call.offset < 0 ? out : scratch + call.offset;
      slots[call.slot] = target;
      if (call.function == nullptr) {
        if (call.registers) (*call.registers)(slots.data(), n);
        continue;
      }
      const void* in[OD_MAX_OPERANDS];
      in[0] = slots[call.sources[0]];
      in[1] = slots[call.sources[1]];
      for (int k = 2; k < call.count; ++k) in[k] = slots[call.sources[k]];
      if (!runner.succeeded(call.function(call.state, in, target, first, n, &runner), *call.kernel))
        return false;
    }
    return true;
  }

 private:
  /// An instruction whose result is stored. One that runs in registers has no function, and the
  /// last of each such run computes it all.
  struct Call {
    od_map_function function = nullptr;
    const void* state = nullptr;
    int64_t offset = -1;  ///< Of its result in the scratch; negative for `out`.
    uint8_t slot = 0;
    uint8_t count = 0;
    uint8_t sources[OD_MAX_OPERANDS] = {};
    std::shared_ptr<const Kernel> kernel{};
    std::unique_ptr<const RegisterRun> registers{};
  };

  std::vector<Call> calls_;
  uint32_t single_;
  int64_t scratch_bytes_ = 0;
  int draw_ = -1;
};

}  // namespace opdock::detail
