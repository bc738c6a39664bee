#include "engine/registers.hpp"

#include <cmath>
#include <opdock/sdk/dispatch.hpp>

namespace opdock::detail {

/// Each that has an operand is followed by its form for a single number.
enum class RegisterRun::Code : uint8_t {
  load,
  load_single,
  add,
  add_single,
  multiply,
  multiply_single,
  subtract,
  subtract_single,
  subtract_from,
  subtract_from_single,
  divide,
  divide_single,
  divide_into,
  divide_into_single,
  square,
  magnitude,
  square_root,
  at_least,
  at_most,
  store,
  end
};

namespace {

using Code = RegisterRun::Code;
using Move = RegisterRun::Move;

/// `Count` vectors of `Lanes` floats. They go by reference, since a function that is not compiled
/// for their instruction set cannot take them by value.
template <int Lanes, int Count>
class Registers {
 public:
  static constexpr int64_t size = int64_t{Lanes} * Count;

  /// Does a move on the elements from `at`.
  void apply(const Move& move, const void* const* slots, int64_t at) {
    const auto operand = [&] { return static_cast<float*>(const_cast<void*>(slots[move.slot])); };
    const auto with_vectors = [&](auto change) {
      const float* from = operand() + at;
      each([&](Vector& x, int i) {
        Vector y;
        std::memcpy(&y, from + (i * Lanes), sizeof y);
        change(x, y);
      });
    };
    const auto with = [&](float y, auto change) {
      each_lane([&](float x) { return change(x, y), x; });
    };
    const auto load = [](auto& x, const auto& y) { x = y; };
    const auto add = [](auto& x, const auto& y) { x += y; };
    const auto multiply = [](auto& x, const auto& y) { x *= y; };
    const auto subtract = [](auto& x, const auto& y) { x -= y; };
    const auto subtract_from = [](auto& x, const auto& y) { x = y - x; };
    const auto divide = [](auto& x, const auto& y) { x /= y; };
    const auto divide_into = [](auto& x, const auto& y) { x = y / x; };
    switch (move.code) {
      case Code::load: return with_vectors(load);
      case Code::load_single: return with(*operand(), load);
      case Code::add: return with_vectors(add);
      case Code::add_single: return with(*operand(), add);
      case Code::multiply: return with_vectors(multiply);
      case Code::multiply_single: return with(*operand(), multiply);
      case Code::subtract: return with_vectors(subtract);
      case Code::subtract_single: return with(*operand(), subtract);
      case Code::subtract_from: return with_vectors(subtract_from);
      case Code::subtract_from_single: return with(*operand(), subtract_from);
      case Code::divide: return with_vectors(divide);
      case Code::divide_single: return with(*operand(), divide);
      case Code::divide_into: return with_vectors(divide_into);
      case Code::divide_into_single: return with(*operand(), divide_into);
      case Code::square: return each([](Vector& x, int) { x *= x; });
      case Code::magnitude: return each_lane([](float x) { return std::abs(x); });
      case Code::square_root: return each_lane([](float x) { return std::sqrt(x); });
      case Code::at_least:
        return each_lane([low = move.bound](float x) { return x < low ? low : x; });
      case Code::at_most:
        return each_lane([high = move.bound](float x) { return x > high ? high : x; });
      case Code::store:
        return each([to = operand() + at](Vector& x, int i) {
          std::memcpy(to + (i * Lanes), &x, sizeof x);
        });
      default: __builtin_unreachable();
    }
  }

 private:
  using Vector [[gnu::vector_size(Lanes * sizeof(float))]] = float;

  void each(const auto& change) {
#pragma GCC unroll 16
    for (int i = 0; i < Count; ++i) change(held_[i], i);
  }

  void each_lane(const auto& function) {
    each([&](Vector& x, int) {
      float lanes[Lanes];
      std::memcpy(lanes, &x, sizeof x);
#pragma GCC unroll 1
      for (float& lane : lanes) lane = function(lane);
      std::memcpy(&x, lanes, sizeof x);
    });
  }

  Vector held_[Count] = {};
};

/// Computes whole tiles of registers from element `at`, and returns where it stopped.
template <int Lanes, int Count>
int64_t run_tiles(const Move* moves, const void* const* slots, int64_t at, int64_t n) {
  Registers<Lanes, Count> registers;
  for (; at + registers.size <= n; at += registers.size) {
    // The usual first move, and the last, need not pay for the switch's indirect jump.
    const Move* move = moves;
    if (move->code == Code::load) registers.apply({Code::load, (move++)->slot}, slots, at);
    for (; move[1].code != Code::end; ++move) registers.apply(*move, slots, at);
    registers.apply({Code::store, move->slot}, slots, at);
  }
  return at;
}

template <int Lanes, int Most>
void run_all(const Move* moves, const void* const* slots, int64_t n) {
  int64_t done = run_tiles<Lanes, Most>(moves, slots, 0, n);
  done = run_tiles<Lanes, 4>(moves, slots, done, n);
  done = run_tiles<Lanes, 1>(moves, slots, done, n);
  run_tiles<1, 1>(moves, slots, done, n);
}

auto function_for([[maybe_unused]] Isa isa) {
  if constexpr (widest_isa > Isa::baseline) {
    if (isa == Isa::avx512) return &Stamps<&run_all<16, 16>>::avx512;
    if (isa == Isa::avx2) return &Stamps<&run_all<8, 12>>::avx2;
  }
#ifdef __aarch64__
  return &Stamps<&run_all<4, 16>>::baseline;
#else
  return &Stamps<&run_all<4, 8>>::baseline;
#endif
}

/// The move that combines the registers with the other operand of a binary formula.
Code code_of(Formula formula, bool holds_first) {
  switch (formula) {
    case Formula::sum: return Code::add;
    case Formula::product: return Code::multiply;
    case Formula::difference: return holds_first ? Code::subtract : Code::subtract_from;
    default: return holds_first ? Code::divide : Code::divide_into;
  }
}

}  // namespace

RegisterRun::RegisterRun(Isa isa) : run_(function_for(isa)), moves_{{Code::end}} {}

bool RegisterRun::takes_from_registers(const Instruction& instruction, int slot) {
  return instruction.formula == Formula::product ||
         std::ranges::count(instruction.sources, slot) == 1;
}

void RegisterRun::add(const Instruction& instruction, int slot, uint64_t singles) {
  const auto append = [&](Move move) { moves_.insert(moves_.end() - 1, move); };
  const auto with_operand = [&](Code code, int source) {
    append(
        {Code(static_cast<uint8_t>(code) + (singles >> source & 1)), static_cast<uint8_t>(source)});
  };
  const SlotList& sources = instruction.sources;
  const bool holds_second =
      instruction.formula <= Formula::quotient && sources[1] == held_ && sources[0] != held_;
  if (!holds_second && sources[0] != held_) with_operand(Code::load, sources[0]);
  switch (instruction.formula) {
    case Formula::magnitude: append({Code::magnitude}); break;
    case Formula::square_root: append({Code::square_root}); break;
    case Formula::clamp:
      if (instruction.low != -HUGE_VALF) append({Code::at_least, 0, instruction.low});
      if (instruction.high != HUGE_VALF) append({Code::at_most, 0, instruction.high});
      break;
    default:
      if (instruction.formula == Formula::product && sources[0] == sources[1])
        append({Code::square});
      else
        with_operand(code_of(instruction.formula, !holds_second), sources[holds_second ? 0 : 1]);
  }
  held_ = slot;
}

void RegisterRun::store() {
  moves_.insert(moves_.end() - 1, {Code::store, static_cast<uint8_t>(held_)});
}

}  // namespace opdock::detail
