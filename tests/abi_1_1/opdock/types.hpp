// The vocabulary that programs and plugins share: element types, categories and shapes.
#pragma once

#if __cplusplus < 202002L
#error "opdock's headers need C++20: compile with -std=c++20"
#endif

#include <opdock/abi.h>

#include <concepts>
#include <cstdint>
#include <limits>
#include <string_view>
#include <type_traits>
#include <vector>

/// Marks what the core library exports.
#define OPDOCK_API OD_EXPORT

namespace opdock {

/// Sizes or strides, one for each axis.
using Shape = std::vector<int64_t>;

/// The type of a tensor's elements. The values are ND4J's.
enum class DType : int32_t {
  boolean = OD_BOOL,
  int8 = OD_INT8,
  int16 = OD_INT16,
  int32 = OD_INT32,
  int64 = OD_INT64,
  uint8 = OD_UINT8,
  uint16 = OD_UINT16,
  uint32 = OD_UINT32,
  uint64 = OD_UINT64,
  float16 = OD_FLOAT16,
  bfloat16 = OD_BFLOAT16,
  float32 = OD_FLOAT32,
  float64 = OD_FLOAT64,
};

/// The bits of a float16 element. Ops compute with it as float.
struct Float16 {
  uint16_t bits;
};

/// The bits of a bfloat16 element. Ops compute with it as float.
struct BFloat16 {
  uint16_t bits;
};

/// A family of ops with one calling convention and one range of numbers. The values are ND4J's.
enum class Category : int32_t {
  transform_float = OD_TRANSFORM_FLOAT,
  transform_same = OD_TRANSFORM_SAME,
  transform_bool = OD_TRANSFORM_BOOL,
  transform_strict = OD_TRANSFORM_STRICT,
  transform_any = OD_TRANSFORM_ANY,
  reduce_float = OD_REDUCE_FLOAT,
  reduce_same = OD_REDUCE_SAME,
  reduce_long = OD_REDUCE_LONG,
  reduce_bool = OD_REDUCE_BOOL,
  index_reduce = OD_INDEX_REDUCE,
  scalar = OD_SCALAR,
  scalar_bool = OD_SCALAR_BOOL,
  scalar_int = OD_SCALAR_INT,
  broadcast = OD_BROADCAST,
  broadcast_bool = OD_BROADCAST_BOOL,
  broadcast_int = OD_BROADCAST_INT,
  pairwise = OD_PAIRWISE,
  pairwise_bool = OD_PAIRWISE_BOOL,
  pairwise_int = OD_PAIRWISE_INT,
  reduce3 = OD_REDUCE3,
  summary_stats = OD_SUMMARY_STATS,
  aggregate = OD_AGGREGATE,
  random = OD_RANDOM,
  custom = OD_CUSTOM,
};

/// Where an op sits in a registry. The number of a custom op is the hash of its name.
struct Key {
  Category category = Category::custom;
  int64_t number = 0;

  bool operator==(const Key&) const = default;
};

/// The instruction sets for which kernels are compiled, narrowest first.
enum class Isa : int32_t { baseline = OD_ISA_BASELINE, avx2 = OD_ISA_AVX2, avx512 = OD_ISA_AVX512 };

/// NumPy's name for the type; empty if the value is no DType.
constexpr std::string_view name(DType dtype) {
  switch (dtype) {
    case DType::boolean: return "bool";
    case DType::int8: return "int8";
    case DType::int16: return "int16";
    case DType::int32: return "int32";
    case DType::int64: return "int64";
    case DType::uint8: return "uint8";
    case DType::uint16: return "uint16";
    case DType::uint32: return "uint32";
    case DType::uint64: return "uint64";
    case DType::float16: return "float16";
    case DType::bfloat16: return "bfloat16";
    case DType::float32: return "float32";
    case DType::float64: return "float64";
  }
  return {};
}

/// False for a number that names no type, as one cast from a file's code may be.
constexpr bool is_valid(DType dtype) { return !name(dtype).empty(); }

/// Bytes per element.
constexpr int64_t size_of(DType dtype) {
  switch (dtype) {
    case DType::boolean:
    case DType::int8:
    case DType::uint8: return 1;
    case DType::int32:
    case DType::uint32:
    case DType::float32: return 4;
    case DType::int64:
    case DType::uint64:
    case DType::float64: return 8;
    default: return 2;
  }
}

/// True for float16, bfloat16, float32 and float64.
constexpr bool is_float(DType dtype) {
  return dtype == DType::float32 || dtype == DType::float64 || dtype == DType::float16 ||
         dtype == DType::bfloat16;
}

/// True for the eight integer types.
constexpr bool is_integer(DType dtype) { return dtype >= DType::int8 && dtype <= DType::uint64; }

/// The DType of elements stored as T.
template <class T>
constexpr DType dtype_of() {
  using U = std::remove_cv_t<T>;
  if constexpr (std::same_as<U, bool>) {
    return DType::boolean;
  } else if constexpr (std::integral<U>) {
    constexpr int step = (sizeof(U) > 1) + (sizeof(U) > 2) + (sizeof(U) > 4);
    return static_cast<DType>((std::is_signed_v<U> ? OD_INT8 : OD_UINT8) + step);
  } else if constexpr (std::same_as<U, Float16>) {
    return DType::float16;
  } else if constexpr (std::same_as<U, BFloat16>) {
    return DType::bfloat16;
  } else {
    static_assert(std::same_as<U, float> || std::same_as<U, double>, "not an element type");
    return sizeof(U) == 4 ? DType::float32 : DType::float64;
  }
}

/// The conversion that every cast uses. Float to integer truncates and saturates, with NaN giving
/// 0; integer to integer wraps; anything to bool is `!= 0`.
template <class To, class From>
constexpr To convert(From value) {
  if constexpr (std::floating_point<From> && std::integral<To> && !std::same_as<To, bool>) {
    using Limits = std::numeric_limits<To>;
    if (value >= static_cast<From>(Limits::max())) return Limits::max();
    if (value > static_cast<From>(Limits::min())) return static_cast<To>(value);
    return value < 0 ? Limits::min() : To{0};
  } else {
    return static_cast<To>(value);  // NOLINT(bugprone-signed-char-misuse): int8 is a number.
  }
}

}  // namespace opdock
