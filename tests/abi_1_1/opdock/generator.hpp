#pragma once

#include <bit>
#include <cstdint>

namespace opdock {

/// The state of ND4J's random generator. A draw is a function of this and an index alone.
struct Generator {
  uint64_t root = 0;
  uint64_t node = 0;

  /// The state that ND4J's `setSeed` gives. Unlike there, 0 is a seed like any other.
  static constexpr Generator seeded(uint64_t seed) {
    const uint64_t mixed = seed ^ 0xFFFFFFFFDEADBEEF;
    return {seed, mixed == 0 ? 1298567341 : mixed};
  }

  /// Moves on, as after an op with `count` outputs.
  constexpr void advance(int64_t count) {
    const auto low = static_cast<uint32_t>(node);
    const uint32_t mixed = low ^ static_cast<uint32_t>(node >> 32);
    node = uint64_t{std::rotl(mixed, 13)} << 32 | (std::rotl(low, 26) ^ mixed ^ (mixed << 9));
    node ^= static_cast<uint64_t>(count) ^ 0xDEADBEEF;
  }

  bool operator==(const Generator&) const = default;
};

}  // namespace opdock
