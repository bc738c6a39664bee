#include "pooling/kernels.hpp"

#include "common/kernels/simd.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "pooling/kernels.cpp"
#include <hwy/foreach_target.h>

#include "common/kernels/window-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace opdock::HWY_NAMESPACE {
namespace {

struct Unweighted {
  template <class... Tap>
  HWY_INLINE Unweighted weights(const Tap&... /*tap*/) const {
    return {};
  }
};

template <class T>
struct Largest : Unweighted {
  HWY_INLINE Vector<T> start() const { return splat(-std::numeric_limits<T>::infinity()); }
  HWY_INLINE Vector<T> step(Vector<T> best, Vector<T> x, Unweighted /*weights*/) const {
    return hn::IfThenElse(hn::Or(hn::Gt(x, best), hn::IsNaN(x)), x, best);
  }
  HWY_INLINE Vector<T> finish(Vector<T> best, const Sweep& /*sweep*/) const { return best; }
};

template <class T>
struct LargestSum : Largest<T> {
  template <class Access>
  HWY_INLINE Vector<T> weights(const Access& access, int64_t /*d*/, int64_t h, int64_t w,
                               int64_t channel) const {
    return access.load(heights + (((h * width) + w) * channels) + channel);
  }
  HWY_INLINE Vector<T> step(Vector<T> best, Vector<T> x, Vector<T> height) const {
    return Largest<T>::step(best, hn::Add(x, height), {});
  }

  const T* heights;  // [height, width, channels]
  int64_t width, channels;
};

template <class T>
struct Mean : Unweighted {
  HWY_INLINE Vector<T> start() const { return splat<T>(0); }
  HWY_INLINE Vector<T> step(Vector<T> sum, Vector<T> x, Unweighted /*weights*/) const {
    return hn::Add(sum, x);
  }
  HWY_INLINE Vector<T> finish(Vector<T> sum, const Sweep& sweep) const {
    const int64_t inside = sweep.taps[0].size() * sweep.taps[1].size() * sweep.taps[2].size();
    return hn::Div(sum, splat(divisor > 0 ? divisor : static_cast<T>(inside)));
  }

  T divisor;  // 0: the number of taps inside the input
};

template <class T>
void pool(Pooling kind, const Sliding& window, const T* x, T* y, Range rows) {
  if (kind == Pooling::max) return Slider<T, Largest<T>>{window, {}, x, y, nullptr}.rows(rows);
  T divisor = kind == Pooling::average_with_padding ? 1 : 0;
  for (const WindowAxis& axis : window.axes) divisor *= static_cast<T>(axis.kernel);
  slide_sum(window, Mean<T>{{}, divisor}, x, y, nullptr, rows);
}

template <class T>
void dilate(const Sliding& window, const T* x, const T* heights, T* y, Range rows) {
  const LargestSum<T> filter{{}, heights, window.axes[2].kernel, window.channels};
  Slider<T, LargestSum<T>>{window, filter, x, y, nullptr}.rows(rows);
}

}  // namespace
}  // namespace opdock::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace opdock {

template <class T>
void pool_rows(Isa isa, Pooling kind, const Sliding& window, const T* x, T* y, Range rows) {
  OPDOCK_FOR_ISA(isa, pool(kind, window, x, y, rows));
}

template <class T>
void dilate_rows(Isa isa, const Sliding& window, const T* x, const T* heights, T* y, Range rows) {
  OPDOCK_FOR_ISA(isa, dilate(window, x, heights, y, rows));
}

template void dilate_rows(Isa, const Sliding&, const float*, const float*, float*, Range);
template void dilate_rows(Isa, const Sliding&, const double*, const double*, double*, Range);
template void pool_rows(Isa, Pooling, const Sliding&, const float*, float*, Range);
template void pool_rows(Isa, Pooling, const Sliding&, const double*, double*, Range);

}  // namespace opdock
#endif
