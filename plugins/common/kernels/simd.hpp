// Makes Highway compile a file once for each of opdock's instruction sets. Include it before
// hwy/foreach_target.h, and simd-inl.hpp after.
#pragma once

#include <opdock/sdk/dispatch.hpp>

// The baseline is NEON on arm64, even where the compiler's flags allow SVE, whose vectors have no
// constant size. Elsewhere it is the scalar target: the emulated one reads past the end in masked
// loads.
#define HWY_BROKEN_EMU128 1
#ifdef __aarch64__
#define HWY_BASELINE_TARGETS HWY_NEON
#define OPDOCK_BASELINE N_NEON
#else
#define HWY_BASELINE_TARGETS HWY_SCALAR
#define OPDOCK_BASELINE N_SCALAR
#endif

// No kernel needs these, and the core does not look for them.
#define HWY_DISABLE_PCLMUL_AES

/// OPDOCK_FOR_ISA(isa, name) is `name`, from HWY_NAMESPACE, as compiled for `isa`.
#if defined(__x86_64__) && !defined(OPDOCK_BASELINE_ONLY)
#define HWY_DISABLED_TARGETS (~(HWY_AVX3 | HWY_AVX2 | HWY_SCALAR))
#define OPDOCK_FOR_ISA(isa, ...)                        \
  ((isa) == ::opdock::Isa::avx512 ? N_AVX3::__VA_ARGS__ \
   : (isa) == ::opdock::Isa::avx2 ? N_AVX2::__VA_ARGS__ \
                                  : OPDOCK_BASELINE::__VA_ARGS__)
#else
#define HWY_COMPILE_ONLY_STATIC
#define OPDOCK_FOR_ISA(isa, ...) (static_cast<void>(isa), OPDOCK_BASELINE::__VA_ARGS__)
#endif

/// Put before a loop over registers, whose count is a constant.
#define OPDOCK_UNROLLED _Pragma("GCC unroll 8")
