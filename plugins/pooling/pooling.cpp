#include <cmath>
#include <opdock/plugin.hpp>

#include "pooling/kernels.hpp"

namespace opdock {
namespace {

/// The arguments that all pooling ops have.
struct Pool {
  Pool(const Call& call, int64_t rank)
      : window(read_window(call, rank)),
        counts_padding(call.iarg((4 * rank) + 1, 0) == 1),
        layout(call.iarg((4 * rank) + 2, 0), rank),
        x(layout.to_channels_last(call.input(0))) {
    if (window.mode == Mode::causal) window.mode = Mode::same;
    fit_window(window, x.shape());
  }

  Shape output_shape() const {
    return window.image_shape(x.dim(0), &WindowAxis::output, x.dim(-1));
  }
  Sliding sliding() const { return {window, x.dim(0), x.dim(-1)}; }
  Value output(const Value& y) const { return layout.from_channels_last(y.as(x.dtype())); }

  Window window;
  bool counts_padding;
  ImageLayout layout;
  Value x;
};

Value pool_floats(const Call& call, const Pool& pool, Pooling kind) {
  return dispatch<Floats>(pool.x.dtype(), [&]<class T>() {
    const Value result = call.allocate(dtype_of<T>(), pool.output_shape());
    if (result.size() == 0) return result;
    call.run({pool.x}, {result}, [kind, window = pool.sliding()](const Run& run, const T* x, T* y) {
      run.parallel_for(window.rows, window.row_cost(), [&](int64_t first, int64_t last) {
        pool_rows(run.isa(), kind, window, x, y, {first, last});
      });
    });
    return result;
  });
}

/// Finds the first largest tap of each output, and its row-major position in its image.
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
              positions[target] = best % image_size;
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
};

/// The maxima and their positions, for any type.
std::pair<Value, Value> largest_with_positions(const Call& call, const Pool& pool) {
  DType type = pool.x.dtype();
  if (type != DType::uint64) type = is_float(type) ? DType::float64 : DType::int64;
  const Value values = call.allocate(type, pool.output_shape());
  const Value positions = call.allocate(DType::int64, pool.output_shape());
  if (values.size() > 0)
    dispatch<Types<double, int64_t, uint64_t>>(type, [&]<class T>() {
      call.run({pool.x}, {values, positions},
               FindLargest<T>{pool.sliding(), element_count(pool.x.shape(), 1)});
    });
  return {values, positions};
}

template <int64_t Rank>
Value max_pool(const Call& call) {
  const Pool pool(call, Rank);
  return pool.output(is_float(pool.x.dtype()) ? pool_floats(call, pool, Pooling::max)
                                              : largest_with_positions(call, pool).first);
}

template <int64_t Rank>
Value average_pool(const Call& call) {
  const Pool pool(call, Rank);
  const Pooling kind = pool.counts_padding ? Pooling::average_with_padding : Pooling::average;
  return pool.output(pool_floats(call, pool, kind));
}

void max_pool_with_argmax(const Call& call) {
  const Pool pool(call, 2);
  const auto [values, positions] = largest_with_positions(call, pool);
  call.result(pool.output(values));
  call.result(pool.layout.from_channels_last(positions));
}

Value upsampling2d(const Call& call) {
  const int64_t down = call.iarg(0);
  const int64_t across = call.iarg(1);
  require(down > 0 && across > 0, "the factors must be positive, but are {} and {}", down, across);
  const ImageLayout layout(call.iarg(2, 0) != 0 ? 0 : 1, 2);
  const Value x = layout.to_channels_last(call.input(0));
  const Value repeated = x.view(0, {x.dim(0), x.dim(1), down, x.dim(2), across, x.dim(3)},
                                {x.stride(0), x.stride(1), 0, x.stride(2), 0, x.stride(3)});
  return layout.from_channels_last(repeated.reshape(
      {x.dim(0), checked_product(x.dim(1), down), checked_product(x.dim(2), across), x.dim(3)}));
}

void add_pooling(Ops& ops) {
  const char* const planar = "kH,kW,sH,sW,pH,pW,dH,dW,mode,count_padding=0,layout=0";
  const char* const solid = "kD,kH,kW,sD,sH,sW,pD,pH,pW,dD,dH,dW,mode,count_padding=0,layout=0";
  const char* const planar_sample = "float32[2,5,9,19] --iargs=3,2,2,1,0,0,1,1,1,0,1";
  const char* const solid_sample = "float32[2,3,4,5,6] --iargs=2,2,3,1,2,1,1,0,1,1,1,1,0,1,0";
  ops.op("maxpool2d", &max_pool<2>)
      .alias("maxpool,MaxPool,MaxPool2D")
      .doc("the largest element of each 2-D window")
      .params(planar)
      .sample(planar_sample);
  ops.op("maxpool3dnew", &max_pool<3>)
      .doc("the largest element of each 3-D window")
      .params(solid)
      .sample(solid_sample);
  ops.op("avgpool2d", &average_pool<2>)
      .alias("avgpool,AvgPool,AvgPool2D")
      .doc("the mean of each 2-D window")
      .params(planar)
      .sample(planar_sample);
  ops.op("avgpool3dnew", &average_pool<3>)
      .doc("the mean of each 3-D window")
      .params(solid)
      .sample(solid_sample);
  ops.op("max_pool_with_argmax", &max_pool_with_argmax)
      .doc("the largest element of each 2-D window, and its position (y * W + x) * C + c")
      .params(planar)
      .sample(planar_sample);
  ops.op("upsampling2d", &upsampling2d)
      .alias("upsampling")
      .doc("each pixel repeated fH times down and fW times across")
      .params("fH,fW,channels_first=0")
      .sample("float32[2,3,4,5] --iargs=2,3,1");
}

}  // namespace
}  // namespace opdock

OPDOCK_PLUGIN("pooling", "1.0", ops) { opdock::add_pooling(ops); }
