#include "tensor/cast.hpp"

#ifdef __x86_64__
#include <immintrin.h>
#endif

#include <algorithm>
#include <bit>
#include <cmath>
#include <opdock/sdk/dispatch.hpp>

namespace opdock::detail {
namespace {

template <class T>
concept Half = std::same_as<T, Float16> || std::same_as<T, BFloat16>;

uint32_t bits_of(float value) { return std::bit_cast<uint32_t>(value); }

float widen(BFloat16 half) { return std::bit_cast<float>(uint32_t{half.bits} << 16); }

float widen(Float16 half) {
  const uint32_t magnitude = half.bits & 0x7FFFU;
  const uint32_t normal = (magnitude << 13) + (magnitude >= 0x7C00 ? 224U << 23 : 112U << 23);
  const uint32_t subnormal = bits_of(static_cast<float>(static_cast<int>(magnitude)) * 0x1p-24F);
  const uint32_t quiet = magnitude > 0x7C00 ? 1U << 22 : 0;  // A NaN, as F16C converts it.
  return std::bit_cast<float>((half.bits & 0x8000U) << 16 | quiet |
                              (magnitude < 0x400 ? subnormal : normal));
}

/// `bits` without its lowest `dropped`, rounded to nearest with ties to even.
uint32_t round_off(uint32_t bits, int dropped) {
  return (bits + (1U << (dropped - 1)) - 1 + (bits >> dropped & 1)) >> dropped;
}

template <Half To>
To narrow(float value) {
  const uint32_t sign = bits_of(value) >> 16 & 0x8000;
  const uint32_t magnitude = bits_of(value) & 0x7FFFFFFF;
  const bool is_nan = magnitude > 0x7F800000;
  if constexpr (std::same_as<To, BFloat16>) {
    return {static_cast<uint16_t>(sign | (is_nan ? 0x7FC0 : round_off(magnitude, 16)))};
  } else {
    // Adding 0.5 leaves a unit in the last place of 2^-24, which is float16's smallest step.
    const uint32_t subnormal = bits_of(std::abs(value) + 0.5F) - bits_of(0.5F);
    const uint32_t normal = std::min(round_off(magnitude - (112U << 23), 13), 0x7C00U);
    const uint32_t finite = magnitude < 113U << 23 ? subnormal : normal;
    return {static_cast<uint16_t>(sign | (is_nan ? 0x7E00 | (magnitude >> 13 & 0x3FF) : finite))};
  }
}

/// A float with an odd last bit if it is inexact, so that rounding it again is right.
float round_to_odd(double value) {
  const auto rounded = static_cast<float>(value);
  const uint32_t truncated = bits_of(rounded) - (std::abs(rounded) > std::abs(value));
  return std::bit_cast<float>(truncated | (rounded != value));
}

template <class To, class From>
To cast(From value) {
  if constexpr (Half<From>) {
    return cast<To>(widen(value));
  } else if constexpr (Half<To> && (std::same_as<From, float> || sizeof(From) < 4)) {
    return narrow<To>(static_cast<float>(value));
  } else if constexpr (Half<To>) {
    return narrow<To>(round_to_odd(static_cast<double>(value)));
  } else {
    return convert<To>(value);
  }
}

template <class To, class From>
int cast_all(const void* /*state*/, const void* const* in, void* out, int64_t /*first*/, int64_t n,
             od_run* /*run*/) {
  const auto* source = static_cast<const From*>(in[0]);
  auto* target = static_cast<To*>(out);
  OPDOCK_INDEPENDENT
  for (int64_t i = 0; i < n; ++i) target[i] = cast<To>(source[i]);
  return OD_OK;
}

template <class T>
concept Integer = std::integral<T> && !std::same_as<T, bool>;

/// The loop for a pair of types. Only casts to and from float get a copy for each instruction set.
template <class To, class From>
od_map_function cast_loop(Isa isa) {
  if constexpr (std::same_as<From, float> || std::same_as<To, float>) {
    return Stamps<&cast_all<To, From>>::table()[static_cast<size_t>(isa)];
  } else if constexpr (Integer<From> && Integer<To>) {
    // Only the sign of a source that is widened changes any bit, so the other pairs share loops.
    using Source =
        std::conditional_t<(sizeof(To) > sizeof(From)), From, std::make_unsigned_t<From>>;
    return &cast_all<std::make_unsigned_t<To>, Source>;
  } else {
    return &cast_all<To, From>;
  }
}

#ifdef __x86_64__

/// Between float and float16 by the F16C instructions, which compilers do not vectorise to.
template <class To, class From>
[[gnu::target("avx2,f16c")]] int cast_by_f16c(const void* state, const void* const* in, void* out,
                                              int64_t first, int64_t n, od_run* run) {
  const auto* source = static_cast<const From*>(in[0]);
  auto* target = static_cast<To*>(out);
  for (; n >= 8; n -= 8, source += 8, target += 8) {
    if constexpr (Half<From>) {
      _mm256_storeu_ps(target,
                       _mm256_cvtph_ps(_mm_loadu_si128(reinterpret_cast<const __m128i*>(source))));
    } else {
      _mm_storeu_si128(reinterpret_cast<__m128i*>(target),
                       _mm256_cvtps_ph(_mm256_loadu_ps(source), _MM_FROUND_TO_NEAREST_INT));
    }
  }
  const void* rest = source;
  return cast_all<To, From>(state, &rest, target, first, n, run);
}

template <>
od_map_function cast_loop<float, Float16>(Isa isa) {
  return isa >= Isa::avx2 ? &cast_by_f16c<float, Float16> : &cast_all<float, Float16>;
}

template <>
od_map_function cast_loop<Float16, float>(Isa isa) {
  return isa >= Isa::avx2 ? &cast_by_f16c<Float16, float> : &cast_all<Float16, float>;
}

#endif

template <class Visitor>
od_map_function with_stored_type(DType dtype, Visitor visitor) {
  if (dtype == DType::float16) return visitor.template operator()<Float16>();
  if (dtype == DType::bfloat16) return visitor.template operator()<BFloat16>();
  return dispatch<AllTypes>(dtype, visitor);
}

}  // namespace

od_map_function cast_function(DType from, DType to, Isa isa) {
  return with_stored_type(from, [&]<class From>() {
    return with_stored_type(to, [&]<class To>() { return cast_loop<To, From>(isa); });
  });
}

}  // namespace opdock::detail
