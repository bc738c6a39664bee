#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <opdock/runtime.hpp>

#include "tensor/fail.hpp"

namespace opdock {
namespace {

Isa widest_supported() {
#ifdef __x86_64__
  __builtin_cpu_init();
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma") ||
      !__builtin_cpu_supports("bmi2"))
    return Isa::baseline;
  const bool avx512 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
                      __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl");
  return avx512 ? Isa::avx512 : Isa::avx2;
#else
  return Isa::baseline;
#endif
}

Isa requested() {
  const char* text = std::getenv("OPDOCK_ISA");
  if (text == nullptr || *text == '\0') return Isa::avx512;
  for (const Isa level : {Isa::baseline, Isa::avx2, Isa::avx512})
    if (name(level) == text) return level;
  detail::throw_error("OPDOCK_ISA is '{}', but must be baseline, avx2 or avx512", text);
}

std::atomic<Isa>& current() {
  static std::atomic<Isa> level = std::min(requested(), widest_supported());
  return level;
}

}  // namespace

Isa isa() { return current().load(std::memory_order_relaxed); }

void set_isa(Isa limit) { current() = std::clamp(limit, Isa::baseline, widest_supported()); }

std::string_view name(Isa isa) {
  return isa == Isa::avx512 ? "avx512" : isa == Isa::avx2 ? "avx2" : "baseline";
}

}  // namespace opdock
