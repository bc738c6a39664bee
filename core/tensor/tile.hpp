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

/// Copies bytes with stores that bypass the cache, for results too large to stay in it. Call
/// `finish_streaming` before another thread may read them.
void stream_bytes(std::byte* to, const std::byte* from, int64_t bytes, Isa isa);
void finish_streaming();

/// An array this large will not stay in any cache.
inline constexpr int64_t uncached_bytes = 16 << 20;

/// Asks for `bytes` of memory, from `distance` past `data`. They need not exist.
inline void prefetch(const void* data, int64_t distance, int64_t bytes) {
  const uintptr_t first = reinterpret_cast<uintptr_t>(data) + distance;
  for (int64_t at = 0; at < bytes; at += 64)
    // NOLINTNEXTLINE(performance-no-int-to-ptr): no pointer may lie past the end.
    __builtin_prefetch(reinterpret_cast<void*>(first + at));
}

}  // namespace opdock::detail
