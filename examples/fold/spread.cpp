// A reduction and a random op. Both get strides, types, vector loops and threads from opdock.
//
//   opdock exec --plugin ./libspread.so acme.peak_to_peak x.npy --axes 1
//   opdock exec --plugin ./libspread.so acme.jitter x.npy --params 0.1 --seed 7
#include <opdock/plugin.hpp>

struct PeakToPeak {
  template <class T>
  struct Range {
    T low, high;
  };
  template <class T>
  Range<T> identity() const {
    return {INFINITY, -INFINITY};
  }
  template <class T>
  Range<T> step(Range<T> range, T x) const {
    return merge(range, {x, x});
  }
  template <class T>
  Range<T> merge(Range<T> a, Range<T> b) const {
    return {b.low < a.low ? b.low : a.low, b.high > a.high ? b.high : a.high};
  }
  auto finish(auto range, int64_t /*count*/) const { return range.high - range.low; }
};

struct Jitter {
  double width;
  template <class T>
  T operator()(opdock::Draw<T> draw, T x) const {
    return x + (T(width) * (draw.uniform() - T(0.5)));
  }
};

OPDOCK_PLUGIN("spread", "1.0", ops) {
  ops.fold<PeakToPeak, opdock::Floats>("acme.peak_to_peak").doc("The greatest x minus the least.");
  ops.random<Jitter>("acme.jitter")
      .doc("x plus uniform noise of some width.")
      .attribute("width", 1.0);
}
