// What every function of the C API does with its arguments and its failures.
#pragma once

#include <opdock/c_api.h>

#include <algorithm>
#include <cstring>
#include <opdock/message.hpp>
#include <opdock/tensor.hpp>
#include <span>
#include <utility>

struct opdock_tensor {
  opdock::Tensor held;
};

namespace opdock::c {

using detail::ensure;

/// Records the exception in flight as this thread's last failure.
opdock_status report_exception() noexcept;

/// Runs `work`, letting no exception out.
opdock_status guarded(const auto& work) noexcept {
  try {
    work();
    return OPDOCK_OK;
  } catch (...) {
    return report_exception();
  }
}

template <class T>
T* required(T* pointer, const char* what) {
  ensure(pointer != nullptr, "{} is null", what);
  return pointer;
}

/// Sets `*result` to what `make` returns, or to null if that fails.
template <class Handle>
opdock_status give(Handle** result, const auto& make) noexcept {
  return guarded([&] {
    *required(result, "the pointer for the result") = nullptr;
    *result = make();
  });
}

template <class T>
std::span<T> list(T* first, std::integral auto count, const char* what) {
  const auto size = static_cast<int64_t>(count);
  ensure(size >= 0, "the count of {} is {}", what, size);
  ensure(first != nullptr || size == 0, "the pointer to {} is null, but the count is {}", what,
         size);
  return {first, static_cast<size_t>(size)};
}

/// A struct of options as this release has it. None may end in padding, which a later member would
/// find unset.
template <class Options>
Options current(const Options* given, const char* type) {
  Options options{};
  if (given == nullptr) return options;
  constexpr size_t most_bytes = 4096;
  ensure(given->size > sizeof(Options*) && given->size <= most_bytes &&
             given->size % sizeof(int32_t) == 0,
         "the size of an {0} is {1}; set it to sizeof({0})", type, given->size);
  std::memcpy(&options, given, std::min(given->size, sizeof(Options)));
  const std::span bytes(reinterpret_cast<const char*>(given), given->size);
  const auto later = bytes.subspan(std::min(bytes.size(), sizeof(Options)));
  ensure(std::ranges::count(later, 0) == std::ssize(later),
         "an {} sets a member that opdock {} lacks", type, opdock_version());
  return options;
}

}  // namespace opdock::c
