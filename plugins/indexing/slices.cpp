// From indices to row numbers.
#include "indexing.hpp"

namespace opdock::indexing {
namespace {

int64_t checked(int64_t index, int64_t size, Negative negative) {
  if (static_cast<uint64_t>(index) < static_cast<uint64_t>(size)) [[likely]]
    return index;
  if (index < 0 && negative == Negative::skipped) return -1;
  if (index < 0 && negative == Negative::from_end && index >= -size) return index + size;
  fail("index {} is out of range for size {}", +index, +size);
}

OPDOCK_PREPARING Locator locator_for(const Value& coordinates, const Shape& sizes,
                                     Negative negative) {
  require_integers(coordinates, "indices");
  element_count(sizes);  // Fails if positions could overflow.
  if (coordinates.dtype() == DType::uint64) negative = Negative::refused;  // It would have wrapped.
  return {BlockReader<int64_t>(coordinates.dtype()), sizes, negative};
}

}  // namespace

void Locator::operator()(const std::byte* coordinates, int64_t first, int64_t n,
                         int64_t* rows) const {
  const int64_t depth = std::ssize(sizes);
  if (depth == 1) {
    reader.read(coordinates, first, n, rows);
    const int64_t size = sizes[0];
    // A check that vectorises: the top bit is set if an index is negative or past the last.
    uint64_t signs = 0;
    for (const uint64_t row : std::span(rows, n)) signs |= row | (size - 1 - row);
    if (signs >> 63 == 0) return;
    for (int64_t& row : std::span(rows, n)) row = checked(row, size, negative);
    return;
  }
  const int64_t at_once = block / std::max<int64_t>(depth, 1);
  int64_t groups[block];
  for (int64_t done = 0; done < n; done += at_once) {
    const int64_t count = std::min(at_once, n - done);
    reader.read(coordinates, (first + done) * depth, count * depth, groups);
    for (int64_t i = 0; i < count; ++i) {
      int64_t row = 0;
      for (int64_t k = 0; k < depth; ++k)
        row = (row * sizes[k]) + checked(groups[(i * depth) + k], sizes[k], negative);
      rows[done + i] = row;
    }
  }
}

OPDOCK_PREPARING Slices slices_at(const Shape& whole, const Value& indices, Negative negative) {
  require(!whole.empty(), "cannot index a scalar");
  return {indices, locator_for(indices, {whole[0]}, negative), indices.size(),
          joined(indices.shape(), subshape(whole, 1))};
}

OPDOCK_PREPARING Slices slices_at_coordinates(const Shape& whole, const Value& indices) {
  require(indices.rank() > 0 && indices.dim(-1) <= std::ssize(whole),
          "the last axis of indices {} must hold leading coordinates of shape {}", indices.shape(),
          whole);
  const int64_t axes = indices.dim(-1);
  const Shape leading = subshape(indices.shape(), 0, indices.rank() - 1);
  return {indices, locator_for(indices, subshape(whole, 0, axes), Negative::refused),
          element_count(leading), joined(leading, subshape(whole, axes))};
}

}  // namespace opdock::indexing
