// What the topics of the indexing plugin share.
//
// Most of its ops see a tensor as a table of rows. They turn their indices into checked row numbers
// (`Slices`), and then move or combine whole rows.
#pragma once

#include "common/integer_inputs.hpp"

namespace opdock::indexing {

using namespace common;

void add_gathering(Ops& ops);
void add_scattering(Ops& ops);
void add_masking(Ops& ops);

/// What a negative index means.
enum class Negative { refused, from_end, skipped };

/// Where indices point: `rows` holds row numbers for the first `axes` axes of a tensor, and `shape`
/// is that of the slices there, all together. An index that is out of range fails the op when it
/// runs, and one that is skipped has row -1.
struct Slices {
  Value rows;
  int64_t axes;
  Shape shape;
};

/// The slices at `indices` along axis 0 of a tensor of shape `whole`.
Slices slices_at(const Call& call, const Shape& whole, const Value& indices,
                 Negative negative = Negative::refused);

/// The slices whose leading coordinates lie along the last axis of `indices`.
Slices slices_at_coordinates(const Call& call, const Shape& whole, const Value& indices);

/// x with the axes [first, last) replaced by axes of shape `replacement`, which hold the slices
/// whose row-major positions are `rows`. Those must be in range.
Value take(const Call& call, const Value& x, int64_t first, int64_t last, const Value& rows,
           const Shape& replacement);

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
