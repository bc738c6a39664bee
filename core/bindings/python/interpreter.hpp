// Going from Python into the core and back: the GIL, signals, and exceptions that cross the core.
#pragma once

#include <nanobind/nanobind.h>
#include <unistd.h>

#include <filesystem>
#include <functional>
#include <memory>
#include <opdock/message.hpp>
#include <optional>

namespace opdock::python {

namespace nb = nanobind;
using detail::ensure;
using detail::throw_error;

/// Adds the exception classes to the module, and has signals handled between the steps of a run.
void define_errors(nb::module_& module);

/// Runs `work` without the GIL. If Python code beneath it raised the exception that made it fail,
/// or was interrupted, that very exception is raised again.
void run_in_core(const std::function<void()>& work);

template <class Work>
auto in_core(const Work& work) {
  std::optional<decltype(work())> result;
  run_in_core([&] { result.emplace(work()); });
  return *std::move(result);
}

/// Runs `work` with the GIL, for a factory or a kernel. Meanwhile `open_trace` gives `trace`, which
/// `work` may set. On failure it returns the message to give the core, or an empty one if the core
/// itself refused a step and so knows the cause.
std::optional<std::string> in_python(const std::function<void(nb::object& trace)>& work) noexcept;

/// The Trace that this thread is in, or null.
nb::handle open_trace();

/// Unwinds a Python factory after the core has refused a step of it. The core keeps the cause.
[[noreturn]] void unwind_trace();

/// As the interpreter exits, it ends each daemon thread that asks for the GIL by unwinding its
/// stack. That would abort in the core, so the thread waits for the exit instead. It waits in a
/// destructor, since no handler can catch that unwinding inside another. `takes_gil` must not
/// throw.
auto or_wait_for_exit(const auto& takes_gil) {
  struct Guard {
    ~Guard() {
      while (!has_returned) pause();
    }
    bool has_returned = false;
  } guard;
  if constexpr (std::is_void_v<decltype(takes_gil())>) {
    takes_gil();
    guard.has_returned = true;
  } else {
    const auto result = takes_gil();
    guard.has_returned = true;
    return result;
  }
}

/// Calls Python code, which may let go of the GIL.
nb::object call_python(nb::handle function, const nb::tuple& arguments, nb::handle keywords = {});

/// A reference that any thread may drop, with or without the GIL.
std::shared_ptr<PyObject> share(nb::handle object);

/// Turns the exception in flight into an opdock.Error about `what`.
[[noreturn]] void blame(const std::string& what);

/// Names may be any bytes, so these escape as `os.fsdecode` does.
std::string text_of(nb::handle text);
nb::str str_of(std::string_view text);

/// A path from a str, bytes or os.PathLike. Throws if a null byte would cut it short.
std::filesystem::path path_of(nb::handle path);

template <class Items>
nb::list list_of(const Items& items, const auto& convert) {
  nb::list list;
  for (const auto& item : items) list.append(convert(item));
  return list;
}

}  // namespace opdock::python
