// ND4J's pooling ops.
#include "pooling/pooling.hpp"

#include <opdock/plugin.hpp>

#include "common/operands/expect.hpp"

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

  Value output(const Value& y) const { return layout.from_channels_last(y.as(x.dtype())); }

  Window window;
  bool counts_padding;
  ImageLayout layout;
  Value x;
};

template <int64_t Rank>
OPDOCK_PREPARING Value max_pool(const Call& call) {
  const Pool pool(call, Rank);
  return pool.output(is_float(pool.x.dtype()) ? pool_floats(pool.x, pool.window, Pooling::max)
                                              : find_largest(pool.x, pool.window, false).first);
}

template <int64_t Rank>
OPDOCK_PREPARING Value average_pool(const Call& call) {
  const Pool pool(call, Rank);
  const Pooling kind = pool.counts_padding ? Pooling::average_with_padding : Pooling::average;
  return pool.output(pool_floats(pool.x, pool.window, kind));
}

OPDOCK_PREPARING void max_pool_with_argmax(const Call& call) {
  const Pool pool(call, 2);
  const auto [values, positions] = find_largest(pool.x, pool.window, true);
  call.result(pool.output(values));
  call.result(pool.layout.from_channels_last(positions));
}

OPDOCK_PREPARING Value dilation2d(const Call& call) {
  const Value x = expect_rank(call.input(0), 4, "the images");
  const Value heights = expect_rank(call.input(1), 3, "the filter");
  require(heights.dim(2) == x.dim(3), "filter {} does not have the {} channels of the images",
          heights.shape(), x.dim(3));
  // Each list has an entry for the batch and the channels too.
  const auto setting = [&](int64_t input, int64_t first_iarg, int64_t axis) {
    return call.input_count() > 2 ? expect_shape(call.input(input), {4}, "a list").read()[axis]
                                  : call.iarg(first_iarg + axis);
  };
  Window window{2, call.iarg(0) != 0 ? Mode::same : Mode::valid};
  for (int64_t i = 1; WindowAxis & axis : window.spatial()) {
    axis = {.kernel = heights.dim(i - 1), .stride = setting(3, 5, i), .dilation = setting(2, 1, i)};
    require(axis.stride > 0 && axis.dilation > 0,
            "strides and rates must be positive, but include {} and {}", axis.stride,
            axis.dilation);
    ++i;
  }
  fit_window(window, x.shape());
  for (WindowAxis& axis : window.spatial()) axis.padding = std::max<int64_t>(axis.padding, 0);
  return dispatch<Floats>(x.dtype(), [&]<class T>() {
    const Value result =
        call.allocate(dtype_of<T>(), window.image_shape(x.dim(0), &WindowAxis::output, x.dim(3)));
    if (result.size() == 0) return result.as(x.dtype());
    call.run({x, heights}, {result},
             [sliding = Sliding(window, x.dim(0), x.dim(3))](const Run& run, const T* in,
                                                             const T* filter, T* y) {
               run.parallel_for(sliding.rows, sliding.row_cost(), [&](int64_t first, int64_t last) {
                 dilate_rows(run.isa(), sliding, in, filter, y, {first, last});
               });
             });
    return result.as(x.dtype());
  });
}

template <int64_t Rank>
OPDOCK_PREPARING Value upsample(const Call& call) {
  const ImageLayout layout(call.iarg(Rank, 0) != 0 ? 0 : 1, Rank);
  const Value x = layout.to_channels_last(call.input(0));
  Shape shape = x.shape();
  Shape sizes = x.shape();
  Shape steps = x.strides();
  for (int64_t axis = Rank; axis > 0; --axis) {
    const int64_t factor = call.iarg(axis - 1);
    require(factor > 0, "the factors must be positive, but one is {}", factor);
    shape[axis] = checked_product(shape[axis], factor);
    sizes.insert(sizes.begin() + axis + 1, factor);
    steps.insert(steps.begin() + axis + 1, 0);
  }
  return layout.from_channels_last(x.view(0, sizes, steps).reshape(shape));
}

OPDOCK_PREPARING void add_pooling(Ops& ops) {
  const auto add = [&](const char* name, auto* make, int64_t rank) -> OpSpec& {
    return with_window(ops.op(name, make), rank)
        .attribute("count_padding", 0)
        .attribute("layout", 0);
  };
  const char* const planar_sample = "float32[2,5,9,19] --iargs=3,2,2,1,0,0,1,1,1,0,1";
  const char* const solid_sample = "float32[2,3,4,5,6] --iargs=2,2,3,1,2,1,1,0,1,1,1,1,0,1,0";
  add("maxpool2d", &max_pool<2>, 2)
      .alias("maxpool,MaxPool,MaxPool2D")
      .doc("the largest element of each 2-D window")
      .sample(planar_sample);
  add("maxpool3dnew", &max_pool<3>, 3)
      .doc("the largest element of each 3-D window")
      .sample(solid_sample);
  add("avgpool2d", &average_pool<2>, 2)
      .alias("avgpool,AvgPool,AvgPool2D")
      .doc("the mean of each 2-D window")
      .sample(planar_sample);
  add("avgpool3dnew", &average_pool<3>, 3).doc("the mean of each 3-D window").sample(solid_sample);
  add("max_pool_with_argmax", &max_pool_with_argmax, 2)
      .doc("the largest element of each 2-D window, and its position (y * W + x) * C + c")
      .sample(planar_sample);
  ops.op("upsampling2d", &upsample<2>)
      .alias("upsampling")
      .doc("each pixel repeated fH times down and fW times across")
      .params("fH,fW,channels_first=0")
      .sample("float32[2,3,4,5] --iargs=2,3,1");
  ops.op("upsampling3d", &upsample<3>)
      .doc("each voxel repeated fD, fH and fW times")
      .params("fD,fH,fW,channels_first=0")
      .sample("float32[2,3,4,5,2] --iargs=2,3,1,1");
  ops.op("dilation2d", &dilation2d)
      .doc(
          "the largest x + filter in each window of NHWC images; inputs 3 and 4 may be the "
          "rates and strides")
      .params("same,1,rate_h,rate_w,1,1,stride_h,stride_w,1")
      .sample("float32[2,6,7,19] float32[2,3,19] --iargs=1,1,2,1,1,1,1,2,1");
}

}  // namespace
}  // namespace opdock

OPDOCK_PLUGIN("pooling", "1.0", ops) {
  opdock::add_pooling(ops);
  opdock::add_general_pooling(ops);
}
