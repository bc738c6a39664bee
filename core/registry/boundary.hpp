// What crosses the C boundary from a plugin: messages, structs, and exceptions that should not.
#pragma once

#include <opdock/abi.h>

#include <algorithm>
#include <cstring>
#include <exception>
#include <string>

namespace opdock::detail {

/// A plugin's message with each "{}" replaced by the next detail. With none, it is taken as it is.
std::string format_message(const char* message, const od_detail* details, int32_t count);

/// Calls into a plugin. One that breaks the rule and throws is caught while its code is in memory.
template <class Host, class Work>
int call_plugin(Host& host, const Work& work) {
  try {
    return work();
  } catch (const std::exception& error) {
    return host.fail(&host, error.what(), nullptr, 0);
  } catch (...) {
    return host.fail(&host, "threw something that is not a std::exception", nullptr, 0);
  }
}

/// The host's copy of a struct that begins with its size, with zeros for what the plugin lacks.
template <class Struct>
Struct copy_sized(const Struct* given) {
  Struct copy{};
  std::memcpy(&copy, given, std::min<size_t>(given->size, sizeof copy));
  return copy;
}

}  // namespace opdock::detail
