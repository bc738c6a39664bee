// Formatting and throwing errors, for the core and its own front ends. Nothing here is public API.
#pragma once

#include <fmt/format.h>

#include <opdock/error.hpp>
#include <string>

namespace opdock::detail {

/// "[2, 3]".
OPDOCK_API std::string to_text(const Shape& shape);

/// "float32[2, 3]".
OPDOCK_API std::string to_text(DType dtype, const Shape& shape);

/// The text with control characters and bytes that are not UTF-8 written as escapes, so that a name
/// from a file can neither cut nor split a message, nor steer a terminal.
OPDOCK_API std::string visible(std::string_view text);

// How a message shows a value. A `const char*` is text of our own, and is shown as it is.
inline std::string printable(std::string_view text) { return visible(text); }
inline std::string printable(const std::string& text) { return visible(text); }
inline std::string printable(const Shape& shape) { return to_text(shape); }
inline std::string_view printable(DType dtype) { return name(dtype); }
const auto& printable(const auto& value) { return value; }

/// `fmt::format`, with each value shown by `printable`.
template <class... Values>
std::string message_of(const char* message, const Values&... values) {
  return fmt::format(fmt::runtime(message), printable(values)...);
}

template <class... Values>
[[noreturn, gnu::noinline, gnu::cold]] void throw_error(const char* message,
                                                        const Values&... values) {
  throw Error(message_of(message, values...));
}

template <class... Values>
void ensure(bool condition, const char* message, const Values&... values) {
  if (!condition) [[unlikely]]
    throw_error(message, values...);
}

}  // namespace opdock::detail
