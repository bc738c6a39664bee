#include "base/mutex.hpp"

#include <pthread.h>

#include <cstdint>
#include <mutex>

namespace opdock::detail {
namespace {

struct alignas(64) Stripe {
  std::mutex mutex;
};

constexpr size_t stripe_count = 31;  // A prime, to spread aligned addresses.
constinit Stripe stripes[stripe_count];

std::mutex& stripe_of(const Mutex* mutex) {
  return stripes[reinterpret_cast<uintptr_t>(mutex) % stripe_count].mutex;
}

void lock_all() {
  for (Stripe& stripe : stripes) stripe.mutex.lock();
}

void unlock_all() {
  for (Stripe& stripe : stripes) stripe.mutex.unlock();
}

[[gnu::constructor]] void prepare_for_forks() { pthread_atfork(lock_all, unlock_all, unlock_all); }

}  // namespace

void Mutex::lock() { stripe_of(this).lock(); }

void Mutex::unlock() { stripe_of(this).unlock(); }

}  // namespace opdock::detail
