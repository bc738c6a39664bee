#pragma once

#include <csignal>

namespace opdock::detail {

/// Holds back this thread's interrupts while a temporary name exists on disk.
class DeferredSignals {
 public:
  DeferredSignals() {
    sigset_t interrupts;
    sigemptyset(&interrupts);
    for (const int signal : deferred) sigaddset(&interrupts, signal);
    pthread_sigmask(SIG_BLOCK, &interrupts, &previous_);
  }
  ~DeferredSignals() { pthread_sigmask(SIG_SETMASK, &previous_, nullptr); }
  DeferredSignals(const DeferredSignals&) = delete;
  DeferredSignals& operator=(const DeferredSignals&) = delete;

  static constexpr int deferred[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};

 private:
  sigset_t previous_;
};

}  // namespace opdock::detail
