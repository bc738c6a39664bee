// The tasks that pool channels-last images.
#include <cmath>

#include "pooling/pooling.hpp"

namespace opdock {
namespace {

Shape pooled_shape(const Value& x, const Window& window) {
  return window.image_shape(x.dim(0), &WindowAxis::output, x.dim(-1));
}

/// Finds the first largest tap of each output, and if asked its row-major position in its image.
template <class T>
struct FindLargest {
  void operator()(const Run& run, const T* x, T* y, int64_t* positions) const {
    run.parallel_for(window.rows, window.row_cost(), [&](int64_t first, int64_t last) {
      for (int64_t row = first; row < last; ++row)
        window.for_each_sweep(row, [&](const Sweep& sweep) {
          require(sweep.taps[0].size() * sweep.taps[1].size() * sweep.taps[2].size() > 0,
                  "a window lies wholly in the padding, so it has no largest element");
          for (int64_t pixel = 0; pixel < sweep.count; ++pixel)
            for (int64_t c = 0; c < window.channels; ++c) {
              const int64_t best = search(x, sweep, sweep.source + (pixel * window.pixel_step) + c);
              const int64_t target = sweep.target + (pixel * window.channels) + c;
              y[target] = x[best];
              if (gives_positions) positions[target] = best % image_size;
            }
        });
    });
  }

  int64_t search(const T* x, const Sweep& sweep, int64_t first) const {
    const auto& steps = window.tap_steps;
    int64_t best = first;
    for (int64_t d = 0; d < sweep.taps[0].size(); ++d)
      for (int64_t h = 0; h < sweep.taps[1].size(); ++h)
        for (int64_t w = 0; w < sweep.taps[2].size(); ++w) {
          const int64_t at = first + (d * steps[0]) + (h * steps[1]) + (w * steps[2]);
          if constexpr (std::floating_point<T>)
            if (std::isnan(x[at])) return at;
          if (x[at] > x[best]) best = at;
        }
    return best;
  }

  Sliding window;
  int64_t image_size;
  bool gives_positions;
};

}  // namespace

OPDOCK_PREPARING Value pool_floats(const Value& images, const Window& fitted, Pooling kind) {
  const Call call(images.call());
  return dispatch<Floats>(images.dtype(), [&]<class T>() {
    const Value result = call.allocate(dtype_of<T>(), pooled_shape(images, fitted));
    if (result.size() == 0) return result;
    const Sliding window(fitted, images.dim(0), images.dim(-1));
    call.run({images}, {result}, [kind, window](const Run& run, const T* x, T* y) {
      run.parallel_for(window.rows, window.row_cost(), [&](int64_t first, int64_t last) {
        pool_rows(run.isa(), kind, window, x, y, {first, last});
      });
    });
    return result;
  });
}

OPDOCK_PREPARING std::pair<Value, Value> find_largest(const Value& images, const Window& fitted,
                                                      bool with_positions) {
  const Call call(images.call());
  const Value values = call.allocate(compute_type(images.dtype()), pooled_shape(images, fitted));
  const Value positions = call.allocate(DType::int64, with_positions ? values.shape() : Shape{0});
  if (values.size() > 0)
    dispatch<AllTypes>(values.dtype(), [&]<class T>() {
      call.run({images}, {values, positions},
               FindLargest<T>{{fitted, images.dim(0), images.dim(-1)},
                              element_count(images.shape(), 1),
                              with_positions});
    });
  return {values, positions};
}

}  // namespace opdock
