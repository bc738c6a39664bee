#pragma once

#include <csignal>
#include <initializer_list>

namespace opdock::detail {

/// Holds back this thread's interrupts while a temporary name exists on disk. The pool's workers
/// block them always.
class DeferredSignals {
 public:
  DeferredSignals() {
    sigset_t interrupts;
    sigemptyset(&interrupts);
    for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGQUIT}) sigaddset(&interrupts, signal);
    pthread_sigmask(SIG_BLOCK, &interrupts, &previous_);
  }
  ~DeferredSignals() { pthread_sigmask(SIG_SETMASK, &previous_, nullptr); }
  DeferredSignals(const DeferredSignals&) = delete;
  DeferredSignals& operator=(const DeferredSignals&) = delete;

 private:
  sigset_t previous_;
};

}  // namespace opdock::detail
