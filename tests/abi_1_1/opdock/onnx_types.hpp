// ONNX's numbers for element types, as in Cast's attribute `to`. Plugins may include it.
#pragma once

#include <opdock/types.hpp>

namespace opdock {

/// The type with this number. If opdock has none, `is_valid` is false for the result.
constexpr DType onnx_type(int64_t number) {
  switch (number) {
    case 1: return DType::float32;
    case 2: return DType::uint8;
    case 3: return DType::int8;
    case 4: return DType::uint16;
    case 5: return DType::int16;
    case 6: return DType::int32;
    case 7: return DType::int64;
    case 9: return DType::boolean;
    case 10: return DType::float16;
    case 11: return DType::float64;
    case 12: return DType::uint32;
    case 13: return DType::uint64;
    case 16: return DType::bfloat16;
    default: return {};
  }
}

/// ONNX's name for a type that opdock lacks, for a message; "unknown" for any other number.
constexpr const char* unsupported_onnx_type(int64_t number) {
  switch (number) {
    case 0: return "undefined";
    case 8: return "string";
    case 14: return "complex64";
    case 15: return "complex128";
    case 17: return "float8e4m3fn";
    case 18: return "float8e4m3fnuz";
    case 19: return "float8e5m2";
    case 20: return "float8e5m2fnuz";
    case 21: return "uint4";
    case 22: return "int4";
    case 23: return "float4e2m1";
    case 24: return "float8e8m0";
    case 25: return "uint2";
    case 26: return "int2";
    default: return "unknown";
  }
}

}  // namespace opdock
