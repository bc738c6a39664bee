// Moving elements between layouts.
#pragma once

#include <cstddef>
#include <opdock/types.hpp>

namespace opdock::detail {

/// Rows of elements: element (r, c) is `r * pitch + c * step` elements past `data`.
struct Tile {
  std::byte* data;
  int64_t pitch;
  int64_t step;
};

/// Copies between tiles that do not overlap.
using TileCopy = void (*)(Tile to, Tile from, int64_t rows, int64_t columns);

TileCopy tile_copy(DType dtype, Isa isa);

/// Copies bytes around the cache, for results too large to stay in it. Call `finish_streaming`
/// before another thread may read them.
void stream_bytes(std::byte* to, const std::byte* from, int64_t bytes, Isa isa);
void finish_streaming();

}  // namespace opdock::detail
