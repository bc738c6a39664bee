#include "common/kernels/epilogue.hpp"
#include "common/kernels/simd.hpp"
#include "common/operands/results.hpp"
#include "conv/algorithms.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "conv/depthwise.cpp"
#include <hwy/foreach_target.h>

#include "common/kernels/window-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace opdock::HWY_NAMESPACE {
namespace {

template <class T>
struct WeightedSum {
  HWY_INLINE Vector<T> start() const { return splat<T>(0); }
  template <class Access>
  HWY_INLINE Vector<T> weights(const Access& access, int64_t d, int64_t h, int64_t w,
                               int64_t channel) const {
    return access.load(all + (((((d * height) + h) * width) + w) * channels) + channel);
  }
  HWY_INLINE Vector<T> step(Vector<T> sum, Vector<T> x, Vector<T> weight) const {
    return hn::MulAdd(x, weight, sum);
  }
  HWY_INLINE Vector<T> finish(Vector<T> sum, const Sweep& /*sweep*/) const { return sum; }

  const T* all;  // [depth, height, width, channels]
  int64_t height, width, channels;
};

template <class T>
void filter_row(const Run& run, const Sliding& window, const T* x, const T* weights, T* y,
                int64_t row) {
  const WeightedSum<T> filter{weights, window.axes[1].kernel, window.axes[2].kernel,
                              window.channels};
  slide_sum(window, filter, x, y, run.epilogue(), {row, row + 1});
}

}  // namespace
}  // namespace opdock::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace opdock::conv {

OPDOCK_PREPARING Value depthwise(const Call& call, const Value& x, const Value& weights,
                                 const Window& window) {
  const int64_t multiplier = weights.dim(-1);
  const Shape shape = window.image_shape(x.dim(0), &WindowAxis::output, x.dim(-1) * multiplier);
  // With long strides the repeated images below would outgrow the result, so filters take turns.
  if (multiplier > 2 && x.size() / 2 > element_count(shape) / multiplier) {
    const Value all = call.allocate(x.dtype(), shape);
    const Value images = x.dense();
    for (int64_t k = 0; k < multiplier; ++k)
      all.slice(-1, k, x.dim(-1), multiplier)
          .assign(depthwise(call, images, weights.slice(-1, k, 1), window));
    return all;
  }
  // With each input channel repeated for its filters, there are as many channels in as out.
  const int64_t channels = shape.back();
  const Value repeated = x.view(0, joined(x.shape(), {multiplier}), joined(x.strides(), {0}))
                             .reshape(joined(subshape(x.shape(), 0, x.rank() - 1), {channels}));
  const Value result = call.allocate(x.dtype(), shape);
  dispatch<Floats>(x.dtype(), [&]<class T>() {
    const auto task = [sliding = Sliding(window, x.dim(0), channels)](const Run& run, const T* in,
                                                                      const T* taps, T* y) {
      const int64_t size = sliding.row_size();
      run.parallel_for(sliding.rows, sliding.row_cost(), [&](int64_t first, int64_t last) {
        for (int64_t row = first; row < last; ++row) {
          OPDOCK_FOR_ISA(run.isa(), filter_row(run, sliding, in, taps, y, row));
          activate(run, y + (row * size), 1, size, size);
        }
      });
    };
    call.run({repeated, weights}, {result}, task, epilogue_flags<T>);
  });
  return result;
}

}  // namespace opdock::conv
#endif
