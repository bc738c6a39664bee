// What the topics of the search plugin share.
#pragma once

#include <bit>

#include "common/integer_inputs.hpp"

namespace opdock::search {

using namespace common;

void add_ranking(Ops& ops);
void add_sets(Ops& ops);
void add_counting(Ops& ops);

inline constexpr uint64_t nan_key = ~uint64_t{0};

/// A number that sorts as `value` does, with -0 equal to 0 and every NaN above infinity.
template <class T>
uint64_t sort_key(T value) {
  constexpr uint64_t top = uint64_t{1} << 63;
  if constexpr (std::floating_point<T>) {
    if (value != value) return nan_key;  // NOLINT(misc-redundant-expression): NaN.
    const auto bits = std::bit_cast<uint64_t>(value + 0.0);
    return bits < top ? bits | top : ~bits;
  } else {
    return static_cast<uint64_t>(value) ^ (std::is_signed_v<T> ? top : 0);
  }
}

/// An element being sorted. Ties go by position, so the order is total whatever the type.
struct Entry {
  uint64_t key;
  int64_t position;

  bool operator<(const Entry& other) const {
    return key < other.key || (key == other.key && position < other.position);
  }
};

void sort(std::span<Entry> entries);

}  // namespace opdock::search
