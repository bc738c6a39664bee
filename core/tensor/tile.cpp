#include "tensor/tile.hpp"

#ifdef __x86_64__
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

#include <algorithm>
#include <cstring>
#include <opdock/sdk/dispatch.hpp>

namespace opdock::detail {
namespace {

/// Moves elements of any type that has the size of Bits.
template <class Bits>
struct Mover {
  using T [[gnu::may_alias]] = Bits;

  /// Splits `columns` groups of Rows neighbours into Rows rows.
  template <int Rows>
  static void deinterleave(T* to, int64_t pitch, const T* from, int64_t columns) {
    OPDOCK_INDEPENDENT
    for (int64_t c = 0; c < columns; ++c)
      for (int r = 0; r < Rows; ++r) to[r * pitch + c] = from[c * Rows + r];
  }

  template <int Columns>
  static void interleave(T* to, const T* from, int64_t step, int64_t rows) {
    OPDOCK_INDEPENDENT
    for (int64_t r = 0; r < rows; ++r)
      for (int c = 0; c < Columns; ++c) to[r * Columns + c] = from[c * step + r];
  }

  /// Transposes a tile with two to four rows or columns, which vectorises at a constant width.
  template <int Width = 2>
  static bool transpose_narrow(Tile to, Tile from, int64_t rows, int64_t columns) {
    auto* target = reinterpret_cast<T*>(to.data);
    const auto* source = reinterpret_cast<const T*>(from.data);
    if (rows == Width && from.step == Width) {
      deinterleave<Width>(target, to.pitch, source, columns);
    } else if (columns == Width && to.pitch == Width) {
      interleave<Width>(target, source, from.step, rows);
    } else if constexpr (Width < 4) {
      return transpose_narrow<Width + 1>(to, from, rows, columns);
    } else {
      return false;
    }
    return true;
  }

  static void copy(Tile to, Tile from, int64_t rows, int64_t columns) {
    if constexpr (sizeof(T) == 4)
      if (to.step == 1 && from.pitch == 1 && transpose_narrow(to, from, rows, columns)) return;
    if (columns < 8 && rows > columns) {
      std::swap(to.pitch, to.step);
      std::swap(from.pitch, from.step);
      std::swap(rows, columns);
    }
    for (int64_t r = 0; r < rows; ++r) {
      T* target = reinterpret_cast<T*>(to.data) + r * to.pitch;
      const T* source = reinterpret_cast<const T*>(from.data) + r * from.pitch;
      if (to.step == 1 && from.step == 1) {
        std::memcpy(target, source, columns * sizeof(T));
      } else if (to.step == 1 && from.step == 0) {
        const T value = *source;
        for (int64_t c = 0; c < columns; ++c) target[c] = value;
      } else {
        for (int64_t c = 0; c < columns; ++c) target[c * to.step] = source[c * from.step];
      }
    }
  }
};

template <class Bits>
TileCopy mover_for(Isa isa) {
  constexpr Isa widest = sizeof(Bits) == 4 ? Isa::avx512 : Isa::baseline;
  return Stamps<&Mover<Bits>::copy>::template table<widest>()[static_cast<size_t>(isa)];
}

/// The copy for 4-byte elements, with transposes done in registers. `Transpose` writes four columns
/// of eight rows as four rows of eight.
template <Isa Level, auto Transpose>
[[gnu::always_inline]] inline void copy_in_blocks(Tile to, Tile from, int64_t rows,
                                                  int64_t columns) {
  const bool transposes = to.step == 1 && from.pitch == 1 && from.step != 0;
  if (!transposes || columns < 8 || rows <= 4)
    return mover_for<uint32_t>(Level)(to, from, rows, columns);
  auto* target = reinterpret_cast<float*>(to.data);
  const auto* source = reinterpret_cast<const float*>(from.data);
  // A band of 16 rows uses up each cache line that it reads. Edge blocks overlap their neighbours.
  for (int64_t band = 0; band < rows; band += 16) {
    const int64_t end = std::min(band + 16, rows);
    for (int64_t column = 0; column < columns; column += 8) {
      const int64_t c = std::min(column, columns - 8);
      for (int64_t row = band; row < end; row += 4) {
        const int64_t r = std::min(row, rows - 4);
        Transpose(target + r * to.pitch + c, to.pitch, source + c * from.step + r, from.step);
      }
    }
  }
}

#ifdef __x86_64__

[[gnu::target("avx2")]] inline void transpose_8x4(float* to, int64_t pitch, const float* from,
                                                  int64_t step) {
  __m256 pair[4];
  for (int i = 0; i < 4; ++i) pair[i] = _mm256_loadu2_m128(from + (i + 4) * step, from + i * step);
  const __m256 low01 = _mm256_unpacklo_ps(pair[0], pair[1]);
  const __m256 high01 = _mm256_unpackhi_ps(pair[0], pair[1]);
  const __m256 low23 = _mm256_unpacklo_ps(pair[2], pair[3]);
  const __m256 high23 = _mm256_unpackhi_ps(pair[2], pair[3]);
  _mm256_storeu_ps(to, _mm256_shuffle_ps(low01, low23, 0x44));
  _mm256_storeu_ps(to + pitch, _mm256_shuffle_ps(low01, low23, 0xEE));
  _mm256_storeu_ps(to + 2 * pitch, _mm256_shuffle_ps(high01, high23, 0x44));
  _mm256_storeu_ps(to + 3 * pitch, _mm256_shuffle_ps(high01, high23, 0xEE));
}

/// Splits at least eight triples into three rows. Compilers' permutes cross lanes, which is slower.
[[gnu::target("avx2")]] void split_triples(float* to, int64_t pitch, const float* from,
                                           int64_t columns) {
  for (int64_t column = 0; column < columns; column += 8) {
    const int64_t c = std::min(column, columns - 8);
    const float* at = from + 3 * c;
    const __m256 xyzx = _mm256_loadu2_m128(at + 12, at);
    const __m256 yzxy = _mm256_loadu2_m128(at + 16, at + 4);
    const __m256 zxyz = _mm256_loadu2_m128(at + 20, at + 8);
    const __m256 yzyz = _mm256_shuffle_ps(xyzx, yzxy, 0x49);
    const __m256 xyxy = _mm256_shuffle_ps(yzxy, zxyz, 0x9E);
    _mm256_storeu_ps(to + c, _mm256_shuffle_ps(xyzx, xyxy, 0x8C));
    _mm256_storeu_ps(to + pitch + c, _mm256_shuffle_ps(yzyz, xyxy, 0xD8));
    _mm256_storeu_ps(to + 2 * pitch + c, _mm256_shuffle_ps(yzyz, zxyz, 0xCD));
  }
}

template <Isa Level>
[[gnu::target("avx2")]] void copy_words(Tile to, Tile from, int64_t rows, int64_t columns) {
  const bool has_triples = to.step == 1 && from.pitch == 1 && from.step == 3 && rows == 3;
  if (Level == Isa::avx2 && has_triples && columns >= 8)
    return split_triples(reinterpret_cast<float*>(to.data), to.pitch,
                         reinterpret_cast<const float*>(from.data), columns);
  copy_in_blocks<Level, transpose_8x4>(to, from, rows, columns);
}

TileCopy word_mover_for(Isa isa) {
  if (isa == Isa::avx512) return copy_words<Isa::avx512>;
  return isa == Isa::avx2 ? copy_words<Isa::avx2> : mover_for<uint32_t>(isa);
}

[[gnu::target("avx2")]] void stream_lines(std::byte* to, const std::byte* from, int64_t bytes) {
  for (int64_t at = 0; at < bytes; at += 32)
    _mm256_stream_si256(reinterpret_cast<__m256i*>(to + at),
                        _mm256_loadu_si256(reinterpret_cast<const __m256i*>(from + at)));
}

#elif defined(__aarch64__)

inline void transpose_8x4(float* to, int64_t pitch, const float* from, int64_t step) {
  for (int half = 0; half < 2; ++half, to += 4, from += 4 * step) {
    const float32x4x2_t even = vzipq_f32(vld1q_f32(from), vld1q_f32(from + 2 * step));
    const float32x4x2_t odd = vzipq_f32(vld1q_f32(from + step), vld1q_f32(from + 3 * step));
    for (int i = 0; i < 2; ++i) {
      vst1q_f32(to + 2 * i * pitch, vzip1q_f32(even.val[i], odd.val[i]));
      vst1q_f32(to + (2 * i + 1) * pitch, vzip2q_f32(even.val[i], odd.val[i]));
    }
  }
}

TileCopy word_mover_for(Isa /*isa*/) { return copy_in_blocks<Isa::baseline, transpose_8x4>; }

#else

TileCopy word_mover_for(Isa isa) { return mover_for<uint32_t>(isa); }

#endif

}  // namespace

TileCopy tile_copy(DType dtype, Isa isa) {
  switch (size_of(dtype)) {
    case 1: return mover_for<uint8_t>(isa);
    case 2: return mover_for<uint16_t>(isa);
    case 8: return mover_for<uint64_t>(isa);
    default: return word_mover_for(isa);
  }
}

void stream_bytes(std::byte* to, const std::byte* from, int64_t bytes, [[maybe_unused]] Isa isa) {
  int64_t done = 0;
#ifdef __x86_64__
  if (isa >= Isa::avx2) {
    const int64_t head = std::min<int64_t>(bytes, -reinterpret_cast<uintptr_t>(to) & 63);
    if (head > 0) std::memcpy(to, from, head);
    done = head + (bytes - head) / 64 * 64;
    stream_lines(to + head, from + head, done - head);
  }
#endif
  if (done < bytes) std::memcpy(to + done, from + done, bytes - done);
}

void finish_streaming() {
#ifdef __x86_64__
  _mm_sfence();
#endif
}

}  // namespace opdock::detail
