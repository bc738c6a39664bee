// Failures, and what belongs to the whole process.
#include <cstdio>
#include <opdock/registry.hpp>
#include <opdock/runtime.hpp>

#include "boundary.hpp"

using namespace opdock;
using namespace opdock::c;

namespace {

/// Not a string: it must serve when memory has run out, and in handlers that run at exit.
thread_local char last_error[8192];

opdock_status record(opdock_status status, const char* message) {
  std::snprintf(last_error, sizeof last_error, "%s", message);
  return status;
}

}  // namespace

opdock_status c::report_exception() noexcept {
  try {
    throw;
  } catch (const OpNotFound& error) {
    return record(OPDOCK_NOT_FOUND, error.what());
  } catch (const Stopped& error) {
    return record(OPDOCK_STOPPED, error.what());
  } catch (const std::bad_alloc&) {
    return record(OPDOCK_FAILED, "out of memory");
  } catch (const std::exception& error) {
    return record(OPDOCK_FAILED, error.what());
  } catch (...) {
    return record(OPDOCK_FAILED, "something that is not a std::exception was thrown");
  }
}

const char* opdock_last_error() { return last_error; }

const char* opdock_version() { return OPDOCK_VERSION; }

opdock_status opdock_set_threads(int32_t count) {
  return guarded([&] { set_threads(count); });
}

opdock_status opdock_load_plugin(const char* path) {
  return guarded([&] { default_registry().load(required(path, "the path")); });
}
