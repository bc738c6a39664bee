// What the topics of the indexing plugin share.
//
// Most of its ops see a tensor as a table of rows. Their kernels turn indices into checked row
// numbers, a block at a time, and then move or combine whole rows.
#pragma once

#include "common/operands/integer_inputs.hpp"

namespace opdock::indexing {

using namespace common;

void add_gathering(Ops& ops);
void add_scattering(Ops& ops);
void add_segments(Ops& ops);
void add_masking(Ops& ops);

/// What a negative index means.
enum class Negative { refused, from_end, skipped };

/// Turns groups of coordinates, of any integer type, into row-major positions in a grid.
struct Locator {
  static constexpr int64_t block = BlockReader<int64_t>::block;

  /// Sets the rows of `n` groups from `first`, where n is at most `block`. An index that is out of
  /// range fails the op, and one that is skipped has row -1.
  void operator()(const std::byte* coordinates, int64_t first, int64_t n, int64_t* rows) const;

  BlockReader<int64_t> reader;
  Shape sizes;
  Negative negative;
};

/// The `count` slices of a tensor that some indices select along its first `axes()` axes. `shape`
/// is that of the slices once gathered.
struct Slices {
  int64_t axes() const { return std::ssize(locator.sizes); }

  Value coordinates;
  Locator locator;
  int64_t count;
  Shape shape;
};

/// The slices at `indices` along axis 0 of a tensor of shape `whole`.
Slices slices_at(const Shape& whole, const Value& indices, Negative negative = Negative::refused);

/// The slices whose leading coordinates lie along the last axis of `indices`.
Slices slices_at_coordinates(const Shape& whole, const Value& indices);

/// Calls `work.operator()<T>()` with an integer type as wide as `dtype`, for moving elements.
template <class Work>
auto by_size(DType dtype, const Work& work) {
  switch (size_of(dtype)) {
    case 1: return work.template operator()<uint8_t>();
    case 2: return work.template operator()<uint16_t>();
    case 4: return work.template operator()<uint32_t>();
    default: return work.template operator()<uint64_t>();
  }
}

}  // namespace opdock::indexing
