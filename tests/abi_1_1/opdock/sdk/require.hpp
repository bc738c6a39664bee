// How a plugin reports a failure. The host formats the message, so plugins stay small.
#pragma once

#include <cstring>
#include <exception>
#include <opdock/types.hpp>
#include <string>
#include <utility>
#include <vector>

/// Marks a function that runs only while an op is prepared, and so is better small than fast.
#define OPDOCK_PREPARING [[gnu::noinline, gnu::cold]]

// Whatever flags a plugin is built with, it must not share the SDK's functions and variables with
// other libraries: two plugins that each have a `struct Op` would run one kernel. So those are
// hidden, by a pragma or, in a public class, by this mark. The classes themselves are not, since
// that would spread to the types and functions of users.
#define OPDOCK_DETAIL_HIDDEN [[gnu::visibility("hidden")]]
#define OPDOCK_DETAIL_COLD OPDOCK_DETAIL_HIDDEN OPDOCK_PREPARING

#pragma GCC visibility push(hidden)
namespace opdock {
namespace detail {

/// A value for an error message. It points into what it was made from.
inline od_detail as_detail(std::integral auto value) {
  return {OD_DETAIL_INTEGER, convert<int64_t>(value), 0, nullptr, {}};
}
inline od_detail as_detail(std::floating_point auto value) {
  return {OD_DETAIL_REAL, 0, value, nullptr, {}};
}
inline od_detail as_detail(const char* text) { return {OD_DETAIL_TEXT, 0, 0, text, {}}; }
inline od_detail as_detail(const std::string& text) { return as_detail(text.c_str()); }
inline od_detail as_detail(DType dtype) {
  return as_detail(name(dtype).data());  // NOLINT(*-stringview-data-usage): it views a literal.
}
inline od_detail as_detail(const Shape& list) {
  return {OD_DETAIL_LIST, 0, 0, nullptr, {list.data(), std::ssize(list)}};
}

/// A message and its values, with a copy of all that they point to.
class Failure : public std::exception {
 public:
  OPDOCK_PREPARING Failure(const char* message, std::initializer_list<od_detail> details)
      : details_(details), bytes_(details.size()), message_(message) {
    for (size_t i = 0; i < details_.size(); ++i) {
      od_detail& value = details_[i];
      const bool is_text = value.kind == OD_DETAIL_TEXT;
      const size_t size = is_text ? std::strlen(value.text) : value.list.count * sizeof(int64_t);
      bytes_[i] = Shape((size / sizeof(int64_t)) + 1);
      const void* source = is_text ? static_cast<const void*>(value.text) : value.list.data;
      if (size > 0) std::memcpy(bytes_[i].data(), source, size);
      value.text = reinterpret_cast<const char*>(bytes_[i].data());
      value.list.data = bytes_[i].data();
    }
  }
  Failure(Failure&&) = default;

  const char* what() const noexcept override { return message_.c_str(); }
  const std::vector<od_detail>& details() const { return details_; }

 private:
  std::vector<od_detail> details_;
  std::vector<Shape> bytes_;
  std::string message_;
};

[[noreturn]] OPDOCK_PREPARING inline void raise(const char* message,
                                                std::initializer_list<od_detail> details) {
  throw Failure(message, details);
}

/// Unwinds to the boundary with a status whose cause, if any, the host knows already.
struct Unwind {
  int status;
};

[[noreturn]] OPDOCK_PREPARING inline void unwind(int status) { throw Unwind{status}; }

inline void check(int status) {
  if (status != OD_OK) unwind(OD_FAILED);
}

/// Hands the exception in flight to the host.
template <class Host>
OPDOCK_PREPARING int report(Host* host) noexcept {
  try {
    throw;
  } catch (const Unwind& unwind) {
    return unwind.status;
  } catch (const Failure& failure) {
    return host->fail(host, failure.what(), failure.details().data(),
                      static_cast<int32_t>(failure.details().size()));
  } catch (const std::exception& error) {
    return host->fail(host, error.what(), nullptr, 0);
  } catch (...) {
    return host->fail(host, "threw something that is not a std::exception", nullptr, 0);
  }
}

/// Runs `work`, letting no exception cross the C boundary.
template <class Host, class Work>
[[gnu::always_inline]] inline int guarded(Host* host, const Work& work) noexcept {
  try {
    work();
    return OD_OK;
  } catch (...) {
    return report(host);
  }
}

}  // namespace detail

/// Fails the op. Each "{}" in the message takes the next value: a number, text, DType or Shape.
/// The host adds the names of the op and its plugin, and the inputs' types and shapes.
template <class... Values>
[[noreturn]] OPDOCK_PREPARING void fail(const char* message, const Values&... values) {
  detail::raise(message, {detail::as_detail(values)...});
}

/// Fails the op unless `condition` holds.
template <class... Values>
void require(bool condition, const char* message, const Values&... values) {
  if (!condition) [[unlikely]]
    fail(message, values...);
}

/// While preparing, passes the call on to the op that this one overrides.
[[noreturn]] inline void decline() { detail::unwind(OD_DECLINE); }

}  // namespace opdock
#pragma GCC visibility pop
