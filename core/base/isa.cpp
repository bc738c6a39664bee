#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <opdock/message.hpp>
#include <opdock/runtime.hpp>

#ifdef __x86_64__
#include <cpuid.h>
#endif

namespace opdock {
namespace {

Isa widest_supported() {
#ifdef __x86_64__
  // Every feature that the SDK or Highway compiles a level for, with those that they imply.
  // A virtual machine may hide any one of them.
  __builtin_cpu_init();
  unsigned unused = 0;
  unsigned basic = 0;  // Older compilers have no name for F16C.
  __get_cpuid(1, &unused, &unused, &basic, &unused);
  constexpr unsigned needed =
      bit_SSE3 | bit_SSSE3 | bit_SSE4_1 | bit_SSE4_2 | bit_POPCNT | bit_AVX | bit_FMA | bit_F16C;
  if ((basic & needed) != needed || !__builtin_cpu_supports("avx2") ||
      !__builtin_cpu_supports("bmi") || !__builtin_cpu_supports("bmi2"))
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
