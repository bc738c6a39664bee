// The ways in which processors multiply groups of four bytes. Highway's guard lets it be read once
// per target.
//
// Each has:
//   Sums load(const int8_t* b, int part)     a group of each of some columns of b
//   spread(int32_t group)                    a group of a, in the form that `add` takes
//   void add(Sums& sums, a, Sums b)          adds to every lane the products of the two groups
// One with two `parts` takes the even bytes and the odd ones in turn.
#if defined(OPDOCK_COMMON_BYTE_DOTS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef OPDOCK_COMMON_BYTE_DOTS_INL
#undef OPDOCK_COMMON_BYTE_DOTS_INL
#else
#define OPDOCK_COMMON_BYTE_DOTS_INL
#endif

#include <bit>
#include <cstring>

#include "common/kernels/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace opdock::HWY_NAMESPACE {

using Sums = Vector<int32_t>;
inline constexpr hn::ScalableTag<int32_t> words;

struct Fours {
  static constexpr int parts = 1;
  HWY_INLINE static Sums load(const int8_t* b, int /*part*/) {
    Sums group;
    std::memcpy(&group.raw, b, sizeof group.raw);
    return group;
  }
  HWY_INLINE static Sums spread(int32_t group) { return splat(group); }
};

#if HWY_TARGET == HWY_SCALAR
struct Plain : Fours {
  static void add(Sums& sums, Sums a, Sums b) {
    for (int shift = 0; shift < 32; shift += 8)
      sums.raw += static_cast<uint8_t>(a.raw >> shift) * static_cast<int8_t>(b.raw >> shift);
  }
};
#elif HWY_TARGET == HWY_NEON
/// The dot product extension. Its intrinsics would need the whole file compiled for it.
struct Sdot : Fours {
  /// The instruction reads one lane, which a plain load can fill.
  HWY_INLINE static float spread(int32_t group) { return std::bit_cast<float>(group); }
  HWY_INLINE static void add(Sums& sums, float a, Sums b) {
    asm(
#ifndef __ARM_FEATURE_DOTPROD
        ".arch armv8.4-a+sve\n"  // It lasts, so it covers all that the compiler may use besides.
#endif
        "sdot %0.4s, %1.16b, %2.4b[0]"
        : "+w"(sums.raw)
        : "w"(b.raw), "w"(a));
  }
};

/// For any arm64. The first two bytes of each group go to a vector's low half, and the others to
/// its high half, so that the products of either half add up in pairs to the four lanes.
struct Halves : Fours {
  HWY_INLINE static Sums load(const int8_t* b, int part) { return arranged(Fours::load(b, part)); }
  HWY_INLINE static Sums spread(int32_t group) { return arranged(splat(group)); }
  HWY_INLINE static void add(Sums& sums, Sums a, Sums b) {
    Sums low;
    Sums high;
    // With intrinsics, g++ puts the additions off, and then runs out of registers.
    asm("smull %1.8h, %3.8b, %4.8b\n smull2 %2.8h, %3.16b, %4.16b\n"
        "sadalp %0.4s, %1.8h\n sadalp %0.4s, %2.8h"
        : "+w"(sums.raw), "=&w"(low.raw), "=&w"(high.raw)
        : "w"(a.raw), "w"(b.raw));
  }

 private:
  HWY_INLINE static Sums arranged(Sums groups) {
    const uint8x16_t order = {0, 1, 4, 5, 8, 9, 12, 13, 2, 3, 6, 7, 10, 11, 14, 15};
    return Sums(vreinterpretq_s32_s8(vqtbl1q_s8(vreinterpretq_s8_s32(groups.raw), order)));
  }
};
#else
/// Highway offers VNNI only with extensions that some such processors lack.
struct Vnni : Fours {
  HWY_INLINE static void add(Sums& sums, Sums a, Sums b) {
#if HWY_TARGET == HWY_AVX2
    asm("%{vex%} vpdpbusd %2, %1, %0" : "+x"(sums.raw) : "x"(a.raw), "x"(b.raw));
#else
    asm("vpdpbusd %2, %1, %0" : "+v"(sums.raw) : "v"(a.raw), "v"(b.raw));
#endif
  }
};
#endif

#if HWY_TARGET == HWY_AVX2
// With intrinsics, g++ puts the additions off, and then runs out of registers.

struct Mild : Fours {
  HWY_INLINE static void add(Sums& sums, Sums a, Sums b) {
    alignas(32) static constexpr int16_t ones[] = {1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1};
    Sums product;
    asm("vpmaddubsw %3, %2, %1; vpmaddwd %4, %1, %1; vpaddd %1, %0, %0"
        : "+x"(sums.raw), "=&x"(product.raw)
        : "x"(a.raw), "x"(b.raw), "m"(ones));
  }
};

struct Wide : Fours {
  static constexpr int parts = 2;
  HWY_INLINE static Sums load(const int8_t* b, int part) {
    const auto pairs = hn::BitCast(hn::ScalableTag<int16_t>(), Fours::load(b, 0));
    return hn::BitCast(words, hn::ShiftRight<8>(part == 0 ? hn::ShiftLeft<8>(pairs) : pairs));
  }
  HWY_INLINE static void add(Sums& sums, Sums a, Sums b) {
    Sums product;
    asm("vpmaddwd %3, %2, %1; vpaddd %1, %0, %0"
        : "+x"(sums.raw), "=&x"(product.raw)
        : "x"(a.raw), "x"(b.raw));
  }
};

/// The even bytes as uint16, and after all of those the odd ones.
inline void widen_row(uint8_t* row, int64_t groups) {
  auto* const pairs = reinterpret_cast<uint16_t*>(row);
  OPDOCK_INDEPENDENT
  for (int64_t i = 0; i < 2 * groups; ++i) {
    pairs[(2 * groups) + i] = pairs[i] >> 8;
    pairs[i] &= 0xFF;
  }
}
#endif

}  // namespace opdock::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
