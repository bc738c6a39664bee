#pragma once

#include <pthread.h>
#include <unistd.h>

#include <opdock/message.hpp>

namespace opdock::bindings {

/// Throws if this thread's stack is too full for an op or a model. An interpreter's own check of
/// its depth leaves native code less than those may need.
inline void check_stack() {
  // The JVM locks up to four pages at the end of a stack, and a page may be as large as 64 KiB.
  static const uintptr_t needed_kib = 176 + (4 * sysconf(_SC_PAGESIZE) / 1024);
  thread_local const uintptr_t end = [] {
    pthread_attr_t attributes;
    void* lowest = nullptr;
    size_t size = 0;
    if (pthread_getattr_np(pthread_self(), &attributes) == 0) {
      pthread_attr_getstack(&attributes, &lowest, &size);
      pthread_attr_destroy(&attributes);
    }
    return reinterpret_cast<uintptr_t>(lowest);
  }();
  const uintptr_t left_kib = (reinterpret_cast<uintptr_t>(__builtin_frame_address(0)) - end) / 1024;
  detail::ensure(left_kib >= needed_kib,
                 "a call needs {} KiB of stack, but this thread has {} left", needed_kib, left_kib);
}

}  // namespace opdock::bindings
