#pragma once

#include <vector>

#include "engine/step.hpp"

namespace opdock::detail {

/// Consecutive float32 instructions of a chain whose formulas are known. They run one after another
/// on as many elements as the vector registers hold, which spares the loads and stores between
/// them.
class RegisterRun {
 public:
  explicit RegisterRun(Isa isa);

  /// Appends an instruction whose result is `slot`. `singles` has a bit for each slot that is a
  /// single number. Its sources must be in memory, but see `takes_from_registers`.
  void add(const Instruction& instruction, int slot, uint64_t singles);
  /// Makes it store the result of the latest instruction. Every run must end with this.
  void store();

  /// Whether an instruction can take `slot`, the result of the one before, with no store.
  static bool takes_from_registers(const Instruction& instruction, int slot);

  /// Computes n elements. `slots` has the address of each slot that it loads or stores.
  void operator()(const void* const* slots, int64_t n) const { run_(moves_.data(), slots, n); }

  enum class Code : uint8_t;
  struct Move {
    Code code;
    uint8_t slot = 0;
    float bound = 0;
  };

 private:
  void (*run_)(const Move*, const void* const*, int64_t);
  Few<Move, 12> moves_;  ///< The last ends the run.
  int held_ = -1;        ///< The slot that is in the registers.
};

}  // namespace opdock::detail
