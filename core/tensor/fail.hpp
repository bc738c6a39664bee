// Throwing an Error whose message shows shapes and types.
#pragma once

#include <fmt/core.h>

#include <opdock/error.hpp>
#include <string>

namespace opdock::detail {

/// "[2, 3]".
OPDOCK_API std::string to_text(const Shape& shape);

/// "float32[2, 3]".
OPDOCK_API std::string to_text(DType dtype, const Shape& shape);

inline std::string printable(const Shape& shape) { return to_text(shape); }
inline std::string_view printable(DType dtype) { return name(dtype); }
const auto& printable(const auto& value) { return value; }

template <class... Values>
[[noreturn, gnu::noinline, gnu::cold]] void throw_error(const char* message,
                                                        const Values&... values) {
  throw Error(fmt::format(fmt::runtime(message), printable(values)...));
}

template <class... Values>
void ensure(bool condition, const char* message, const Values&... values) {
  if (!condition) [[unlikely]]
    throw_error(message, values...);
}

}  // namespace opdock::detail
