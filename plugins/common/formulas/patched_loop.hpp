// A block kernel for a function that has a vectorisable formula for its usual arguments only.
#pragma once

#include <cmath>
#include <cstring>
#include <opdock/sdk/dispatch.hpp>

namespace opdock::elementwise {

/// out[i] = usual(in[i]...), or general(in[i]...) where the former gives NaN. The choice is made
/// for each element, so that a result never depends on its neighbours. `out` may be one of `in`.
template <class T, class Usual, class General, class... In>
[[gnu::always_inline]] inline void patched_loop(int64_t n, T* out, Usual usual, General general,
                                                const In*... in) {
  constexpr int64_t chunk = 512;
  alignas(64) T aside[chunk];
  const bool in_place = ((out == in) || ...);
  for (int64_t first = 0; first < n; first += chunk) {
    const int64_t count = n - first < chunk ? n - first : chunk;
    T* results = in_place ? aside : out + first;
    std::conditional_t<sizeof(T) == 4, int32_t, int64_t> missed = 0;
    OPDOCK_INDEPENDENT
    for (int64_t i = 0; i < count; ++i) {
      const T result = usual(in[first + i]...);
      results[i] = result;
      missed += std::isnan(result) ? 1 : 0;
    }
    for (int64_t i = 0; missed > 0; ++i) {
      if (!std::isnan(results[i])) continue;
      results[i] = general(in[first + i]...);
      --missed;
    }
    if (in_place) std::memcpy(out + first, aside, count * sizeof(T));
  }
}

}  // namespace opdock::elementwise
