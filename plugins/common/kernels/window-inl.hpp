// The vector loop of depthwise convolution and pooling. Highway's guard lets it be read once per
// target.
//
// A filter reduces the taps of one pixel, for a vector of channels. It has:
//   Vector start()                                   the total of no taps
//   weights(access, d, h, w, channel)                whatever `step` needs to know of a tap
//   Vector step(Vector total, Vector x, weights)
//   Vector finish(Vector total, const Sweep&)
#if defined(OPDOCK_COMMON_WINDOW_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef OPDOCK_COMMON_WINDOW_INL
#undef OPDOCK_COMMON_WINDOW_INL
#else
#define OPDOCK_COMMON_WINDOW_INL
#endif

#include "common/kernels/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace opdock::HWY_NAMESPACE {

/// A sum with Kahan's correction for what each addition rounds away.
template <class T>
struct CarriedSum {
  HWY_INLINE CarriedSum() : sum(splat<T>(0)), excess(splat<T>(0)) {}

  HWY_INLINE void add(Vector<T> term) {
    const Vector<T> corrected = hn::Sub(term, excess);
    const Vector<T> next = hn::Add(sum, corrected);
    excess = hn::IfThenElseZero(hn::IsFinite(next), hn::Sub(hn::Sub(next, sum), corrected));
    sum = next;
  }

  Vector<T> sum, excess;
};

/// Filters x into y, which are dense. A filter that sums more than `Sliding::short_sum` taps would
/// drift, so with `Carries` its total moves into a CarriedSum after that many.
template <class T, class Filter, bool Carries = false>
struct Slider {
  void rows(Range range) const {
    for (int64_t row = range.first; row < range.last; ++row) window.for_each_sweep(row, *this);
  }

  HWY_NOINLINE void operator()(const Sweep& sweep) const {
    int64_t pixel = 0;
    // Eight totals hide the latency of the arithmetic.
    if constexpr (std::same_as<T, float> && !Carries && lanes<T> > 1)
      for (; pixel + 8 <= sweep.count; pixel += 8) pixels<8>(sweep, pixel);
    for (; pixel + 4 <= sweep.count; pixel += 4) pixels<4>(sweep, pixel);
    for (; pixel < sweep.count; ++pixel) pixels<1>(sweep, pixel);
  }

  template <int Pixels>
  HWY_INLINE void pixels(const Sweep& sweep, int64_t first) const {
    int64_t channel = 0;
    for (; channel + lanes<T> <= window.channels; channel += lanes<T>)
      vectors<Pixels>(sweep, first, channel, Whole<T>());
    if (lanes<T> > 1 && channel < window.channels)
      vectors<Pixels>(sweep, first, channel, Part<T>(window.channels - channel));
  }

  template <int Pixels, class Access>
  HWY_INLINE void vectors(const Sweep& sweep, int64_t first, int64_t channel,
                          const Access& access) const {
    Vector<T> totals[Pixels];
    OPDOCK_UNROLLED
    for (Vector<T>& total : totals) total = filter.start();
    [[maybe_unused]] CarriedSum<T> carried[Pixels];
    [[maybe_unused]] int64_t steps = 0;
    const auto& [depths, heights, widths] = sweep.taps;
    int64_t plane = sweep.source + (first * window.pixel_step) + channel;
    for (int64_t d = depths.first; d < depths.last; ++d, plane += window.tap_steps[0]) {
      int64_t line = plane;
      for (int64_t h = heights.first; h < heights.last; ++h, line += window.tap_steps[1]) {
        int64_t at = line;
        for (int64_t w = widths.first; w < widths.last; ++w, at += window.tap_steps[2]) {
          const auto weights = filter.weights(access, d, h, w, channel);
          OPDOCK_UNROLLED
          for (int p = 0; p < Pixels; ++p)
            totals[p] =
                filter.step(totals[p], access.load(x + at + (p * window.pixel_step)), weights);
          if constexpr (Carries)
            if (++steps % Sliding::short_sum == 0) {
              OPDOCK_UNROLLED
              for (int p = 0; p < Pixels; ++p)
                carried[p].add(std::exchange(totals[p], filter.start()));
            }
        }
      }
    }
    OPDOCK_UNROLLED
    for (int p = 0; p < Pixels; ++p)
      totals[p] = filter.finish(Carries ? hn::Add(carried[p].sum, totals[p]) : totals[p], sweep);
    store_finished(epilogue, access, y, channel, sweep.target + (first * window.channels) + channel,
                   window.channels, totals);
  }

  const Sliding& window;
  Filter filter;
  const T* x;
  T* y;
  const od_epilogue* epilogue;
};

/// Runs a filter that sums its taps over some rows.
template <class T, class Filter>
void slide_sum(const Sliding& window, Filter filter, const T* x, T* y, const od_epilogue* epilogue,
               Range rows) {
  if (window.taps() > Sliding::short_sum)
    Slider<T, Filter, true>{window, filter, x, y, epilogue}.rows(rows);
  else
    Slider<T, Filter>{window, filter, x, y, epilogue}.rows(rows);
}

}  // namespace opdock::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
