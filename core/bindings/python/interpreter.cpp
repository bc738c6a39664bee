#include "interpreter.hpp"

#include <ctime>
#include <opdock/runtime.hpp>
#include <utility>

#include "bindings/stack.hpp"

namespace opdock::python {
namespace {

// The module's exception classes, which live as long as the process.
nb::handle error_class, not_found_class, stopped_class, refusal_class;

/// One call from Python into the core. The core reports a failure only as text, so an exception
/// that Python code raises beneath it is kept here, to be raised again when the call returns.
struct Visit {
  Visit* outer;
  nb::object trace{};
  int64_t next_poll = 0;
  nb::object interrupt{};  ///< It is raised whatever the core makes of it.
  nb::object raised{};     ///< It is raised if the core fails with `raised_text`.
  std::string raised_text{};
  nb::object refused_at{};  ///< The traceback of a factory's step that the core refused.
};

thread_local Visit* visit = nullptr;

class Gil {
 public:
  Gil() : state_(or_wait_for_exit(PyGILState_Ensure)) {}
  ~Gil() { PyGILState_Release(state_); }
  Gil(const Gil&) = delete;
  Gil& operator=(const Gil&) = delete;

 private:
  PyGILState_STATE state_;
};

/// Runs Python's signal handlers now and then. Taking the GIL may mean a wait of 5 ms.
void check_signals() {
  constexpr int64_t interval_ms = 100;
  Visit* const self = visit;
  if (self == nullptr) return;
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC_COARSE, &time);
  const int64_t now = (time.tv_sec * 1000) + (time.tv_nsec / 1'000'000);
  if (self->next_poll == 0) self->next_poll = now + interval_ms;
  if (now >= self->next_poll && !self->interrupt) {
    self->next_poll = now + interval_ms;
    if (gettid() != getpid()) return;  // Handlers run only on the main thread.
    const Gil gil;
    if (PyErr_CheckSignals() != 0) self->interrupt = nb::borrow(nb::python_error().value());
  }
  if (self->interrupt) throw Stopped("the run was interrupted");
}

nb::object instance_of(const std::exception& error) {
  const nb::handle type = dynamic_cast<const OpNotFound*>(&error) != nullptr ? not_found_class
                          : dynamic_cast<const Stopped*>(&error) != nullptr  ? stopped_class
                                                                             : error_class;
  return type(nb::bytes(error.what()).attr("decode")("utf-8", "backslashreplace"));
}

[[noreturn]] void raise(nb::handle exception) {
  PyErr_Restore(exception.type().inc_ref().ptr(), exception.inc_ref().ptr(),
                PyException_GetTraceback(exception.ptr()));
  throw nb::python_error();
}

[[noreturn]] void raise_failure(const Visit& ended, const std::exception_ptr& failure) {
  try {
    std::rethrow_exception(failure);
  } catch (const std::exception& error) {
    if (ended.raised && std::string_view(error.what()).find(ended.raised_text) != std::string::npos)
      raise(ended.raised);
    const nb::object exception = instance_of(error);
    if (ended.refused_at) PyException_SetTraceback(exception.ptr(), ended.refused_at.ptr());
    raise(exception);
  }
}

/// "ValueError: its message".
std::string summary(nb::handle exception) {
  const std::string type = nb::type_name(exception.type()).c_str();
  const nb::object text =
      nb::steal(or_wait_for_exit([&] { return PyObject_Str(exception.ptr()); }));
  const nb::object bytes =
      text ? nb::steal(PyUnicode_AsEncodedString(text.ptr(), "utf-8", "replace")) : text;
  PyErr_Clear();
  return bytes ? type + ": " + PyBytes_AsString(bytes.ptr()) : type;
}

std::string keep(Visit& self, const nb::python_error& error) {
  if (error.matches(refusal_class)) {
    self.refused_at = error.traceback();
    return {};
  }
  (error.matches(PyExc_Exception) ? self.raised : self.interrupt) = nb::borrow(error.value());
  return self.raised_text = detail::visible(summary(error.value()));
}

nb::handle add_class(nb::module_& module, const std::string& name, const char* doc,
                     nb::handle base) {
  const nb::handle type =
      PyErr_NewExceptionWithDoc(("opdock." + name).c_str(), doc, base.ptr(), nullptr);
  module.attr(name.c_str()) = type;
  return type;
}

}  // namespace

void define_errors(nb::module_& module) {
  error_class = add_class(module, "Error", "Any failure of opdock.", PyExc_RuntimeError);
  not_found_class = add_class(module, "OpNotFound", "A lookup that found no op.", error_class);
  stopped_class = add_class(module, "Stopped", "A run that was ended early.", error_class);
  refusal_class = add_class(module, "_Refusal", nullptr, PyExc_BaseException);
  nb::register_exception_translator([](const std::exception_ptr& failure, void* /*payload*/) {
    try {
      std::rethrow_exception(failure);
    } catch (const Error& error) {
      const nb::object exception = instance_of(error);
      PyErr_SetObject(exception.type().ptr(), exception.ptr());
    }
  });
  detail::set_step_check(check_signals);
}

void run_in_core(const std::function<void()>& work) {
  bindings::check_stack();
  Visit self{visit};
  std::exception_ptr failure;
  visit = &self;
  PyThreadState* const thread = PyEval_SaveThread();
  try {
    work();
  } catch (...) {
    failure = std::current_exception();
  }
  or_wait_for_exit([&] { PyEval_RestoreThread(thread); });
  visit = self.outer;
  if (self.interrupt) raise(self.interrupt);
  if (failure) raise_failure(self, failure);
}

std::optional<std::string> in_python(const std::function<void(nb::object&)>& work) noexcept {
  if (!nb::is_alive()) return "the Python interpreter has exited";
  const Gil gil;
  Visit spare{nullptr};  // For a caller in another language, which shares the registry.
  Visit* const outer = std::exchange(visit, visit != nullptr ? visit : &spare);
  Visit& self = *visit;
  nb::object outer_trace = std::exchange(self.trace, {});
  std::optional<std::string> failure;
  try {
    if (self.interrupt) throw Stopped("the run was interrupted");
    work(self.trace);
    self.refused_at.reset();
  } catch (const nb::python_error& error) {
    failure = keep(self, error);
  } catch (const std::exception& error) {
    failure = error.what();
  }
  self.trace = std::move(outer_trace);
  visit = outer;
  return failure;
}

nb::handle open_trace() { return visit != nullptr ? visit->trace : nb::handle(); }

void unwind_trace() {
  PyErr_SetNone(refusal_class.ptr());
  throw nb::python_error();
}

nb::object call_python(nb::handle function, const nb::tuple& arguments, nb::handle keywords) {
  PyObject* const result = or_wait_for_exit(
      [&] { return PyObject_Call(function.ptr(), arguments.ptr(), keywords.ptr()); });
  if (result == nullptr) throw nb::python_error();
  return nb::steal(result);
}

std::shared_ptr<PyObject> share(nb::handle object) {
  return {object.inc_ref().ptr(), [](PyObject* held) {
            if (!nb::is_alive()) return;
            const Gil gil;
            or_wait_for_exit([&] { Py_DECREF(held); });
          }};
}

void blame(const std::string& what) {
  try {
    throw;
  } catch (const nb::python_error& error) {
    if (!error.matches(PyExc_Exception)) throw;
    const nb::object exception = instance_of(Error(what + ": " + summary(error.value())));
    PyException_SetCause(exception.ptr(), error.value().inc_ref().ptr());
    raise(exception);
  } catch (const Error& error) {
    throw Error(what + ": " + error.what());
  }
}

std::string text_of(nb::handle text) {
  if (!nb::isinstance<nb::str>(text))
    throw_error("expected a str, but got {}", nb::inst_name(text).c_str());
  const nb::bytes bytes =
      nb::steal<nb::bytes>(PyUnicode_AsEncodedString(text.ptr(), "utf-8", "surrogateescape"));
  if (!bytes) throw nb::python_error();
  return {bytes.c_str(), bytes.size()};
}

nb::str str_of(std::string_view text) {
  // NOLINTNEXTLINE(*-stringview-data-usage): it is given the size.
  PyObject* const result = PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "surrogateescape");
  if (result == nullptr) throw nb::python_error();
  return nb::steal<nb::str>(result);
}

std::filesystem::path path_of(nb::handle path) {
  const nb::object encode = nb::module_::import_("os").attr("fsencode");
  const auto bytes = nb::borrow<nb::bytes>(call_python(encode, nb::make_tuple(path)));
  const std::string_view text(bytes.c_str(), bytes.size());
  if (text.find('\0') != std::string_view::npos)
    throw_error("the path {} holds a null byte", nb::repr(path).c_str());
  return text;
}

}  // namespace opdock::python
