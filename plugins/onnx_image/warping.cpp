// Sampling images at computed points: grids, and deformable convolution.
#include "common/formulas/cubic.hpp"
#include "common/operands/layer.hpp"
#include "common/operands/onnx_window.hpp"
#include "common/operands/product.hpp"
#include "onnx_image.hpp"

namespace opdock::onnx {
namespace {

constexpr int64_t most_axes = 4;

enum class Outside : int64_t { zeros, border, reflection };

struct Sampling {
  Interpolation kind = Interpolation::linear;
  Outside outside = Outside::zeros;
  int64_t aligns_corners = 0;  ///< Then a reflection is about a pixel's centre, and not its edge.
};

/// The pixels along one axis that make up a sample.
struct AxisTaps {
  AxisTaps() = default;

  AxisTaps(const Sampling& sampling, int64_t size, double position) {
    if (sampling.kind == Interpolation::nearest) position = std::nearbyint(position);
    if (sampling.kind != Interpolation::cubic) position = brought_in(sampling, size, position);
    const double below = std::floor(position);
    const auto add = [&](double source, double weight) {
      source = brought_in(sampling, size, source);
      if (!(source >= 0 && source < double(size))) return;
      sources[count] = int64_t(source);
      weights[count++] = weight;
    };
    if (sampling.kind == Interpolation::nearest) {
      add(below, 1);
    } else if (sampling.kind == Interpolation::linear) {
      for (const double source : {below, below + 1}) add(source, 1 - std::abs(source - position));
    } else {
      for (const double source : {below - 1, below, below + 1, below + 2})
        add(source, keys_cubic(std::abs(source - position), -0.75));
    }
  }

  static double brought_in(const Sampling& sampling, int64_t size, double position) {
    if (sampling.outside == Outside::zeros) return position;
    if (sampling.outside == Outside::border) return std::clamp(position, 0.0, double(size - 1));
    const double margin = sampling.aligns_corners != 0 ? 0 : 0.5;
    const double period = 2 * (double(size) - 1 + (2 * margin));
    return period > 0 ? std::abs(std::remainder(position + margin, period)) - margin : 0;
  }

  int count = 0;
  std::array<int64_t, 4> sources{};
  std::array<double, 4> weights{};
};

/// Samples images [batch, sizes..., channels] at points [batch, points, rank].
template <class T>
struct Sampler {
  using AllTaps = std::array<AxisTaps, most_axes>;

  void operator()(const Run& run, const T* x, const double* at, T* y) const {
    run.parallel_for(batch * points, 200 + (channels << rank), [&](int64_t begin, int64_t end) {
      AllTaps taps;
      for (int64_t point = begin; point < end; ++point) {
        for (int64_t axis = 0; axis < rank; ++axis)
          taps[axis] = AxisTaps(sampling, sizes[axis], at[(point * rank) + axis]);
        std::fill_n(y + (point * channels), channels, 0);
        add(taps, 0, point / points, 1, x, y + (point * channels));
      }
    });
  }

  void add(const AllTaps& taps, int64_t axis, int64_t pixel, double weight, const T* x,
           T* y) const {
    if (axis == rank) {
      for (int64_t c = 0; c < channels; ++c) y[c] += T(weight) * x[(pixel * channels) + c];
      return;
    }
    for (int tap = 0; tap < taps[axis].count; ++tap)
      add(taps, axis + 1, (pixel * sizes[axis]) + taps[axis].sources[tap],
          weight * taps[axis].weights[tap], x, y);
  }

  Sampling sampling;
  int64_t batch, points, channels, rank;
  std::array<int64_t, most_axes> sizes;
};

/// Channels-last images at points [batch, ..., rank], given in pixels. The channels stay last.
OPDOCK_PREPARING Value sampled(const Value& x, const Value& at, const Sampling& sampling) {
  const Call call(x.call());
  const int64_t rank = x.rank() - 2;
  require(rank <= most_axes, "takes at most {} spatial axes, but got {}", most_axes, rank);
  const Value y = call.allocate(compute_type(x.dtype()),
                                joined(subshape(at.shape(), 0, at.rank() - 1), {x.dim(-1)}));
  if (y.size() == 0) return y;
  require(x.size() > 0, "the images have no pixels to sample");
  dispatch<Floats>(x.dtype(), [&]<class T>() {
    Sampler<T> sampler{sampling, x.dim(0), at.size() / rank / x.dim(0), x.dim(-1), rank, {}};
    for (int64_t axis = 0; axis < rank; ++axis) sampler.sizes[axis] = x.dim(1 + axis);
    call.run({x, at}, {y}, sampler);
  });
  return y;
}

OPDOCK_PREPARING Value grid_sample(const Call& call) {
  const Value x = expect_rank_from(call.input(0), 3, "x");
  const Value grid = expect_rank(expect_float(call.input(1), "the grid"), x.rank(), "the grid");
  const int64_t rank = x.rank() - 2;
  require(grid.dim(0) == x.dim(0) && grid.dim(-1) == rank, "grid {} does not suit images {}",
          grid.shape(), x.shape());
  const Sampling sampling{interpolation(call),
                          Outside(choice(call, "padding_mode", {"zeros", "border", "reflection"})),
                          flag(call, "align_corners")};
  // A grid runs from -1 to 1, and lists the last axis first.
  const auto in_pixels = [aligns = sampling.aligns_corners](double place, double size) {
    return aligns != 0 ? (place + 1) / 2 * (size - 1) : (((place + 1) * size) - 1) / 2;
  };
  const Value at = map<double(double, double)>(in_pixels, flipped(grid, -1),
                                               call.constant(subshape(x.shape(), 2), {rank}));
  const Value pixels = as_float(x);
  return sampled(pixels.move_axis(1, -1), at.as(compute_type(grid.dtype())), sampling)
      .as(x.dtype())
      .move_axis(-1, 1);
}

/// [sizes..., rank + extra], in which coordinate k of each point is `along(k, its position on axis
/// k)`. Any further ones are left to the caller.
template <class Along>
OPDOCK_PREPARING Value lattice(const Call& call, const Shape& sizes, int64_t extra,
                               const Along& along) {
  const int64_t rank = std::ssize(sizes);
  const Value points = call.allocate(DType::float64, joined(sizes, {rank + extra}));
  for (int64_t axis = 0; axis < rank; ++axis)
    picked(points, rank, axis).assign(along(axis, positions(call, sizes[axis], axis, rank)));
  return points;
}

OPDOCK_PREPARING Value linear(const Value& x, double slope, double intercept) {
  return map<double(double)>([=](double v) { return (slope * v) + intercept; }, x);
}

OPDOCK_PREPARING Value affine_grid(const Call& call) {
  const Shape size = read_shape(call.input(1));
  const int64_t rank = std::ssize(size) - 2;
  require(rank >= 1, "the size must be [N, C, ...], but is {}", size);
  const Value theta =
      expect_shape(expect_float(call.input(0), "theta"), {size[0], rank, rank + 1}, "theta");
  const Shape sizes = subshape(size, 2);
  const Value points = lattice(call, sizes, 1, [&](int64_t axis, const Value& position) {
    const auto count = double(sizes[axis]);
    return flag(call, "align_corners") ? linear(position, 2 / std::max(count - 1, 1.0), -1)
                                       : linear(position, 2 / count, (1 / count) - 1);
  });
  picked(points, rank, rank).assign(call.constant(1.0));
  // Theta takes the last axis first.
  const Value matrix = call.invoke(
      "concat", {theta.slice(2, rank - 1, rank, -1), theta.slice(2, rank, 1)}, {.iargs = {2}});
  const Value rows =
      points.as(compute_type(theta.dtype())).reshape({element_count(sizes), rank + 1});
  return product(rows, matrix.move_axis(1, 2))
      .reshape(joined(joined({size[0]}, sizes), {rank}))
      .as(theta.dtype());
}

OPDOCK_PREPARING Value deform_conv(const Call& call) {
  const Value w = input_like(call, 1);
  const Value x = expect_rank(expect_float(call.input(0), "x"), w.rank(), "x");
  const Shape kernel = kernel_of(call, w);
  GeneralWindow window(call, kernel);
  window.fit(subshape(x.shape(), 2));
  const Shape steps = window.list(&WindowAxis::output);
  const int64_t n = x.dim(0);
  const int64_t rank = std::ssize(kernel);
  const int64_t taps = element_count(kernel);
  const int64_t pixels = element_count(steps);
  const int64_t groups = integer(call, "group");
  const int64_t parts = integer(call, "offset_group");
  require(groups > 0 && parts > 0 && x.dim(1) % parts == 0 && w.dim(0) % groups == 0 &&
              checked_product(w.dim(1), groups) == x.dim(1),
          "weights {} and images {} do not suit {} groups and {} offset groups", w.shape(),
          x.shape(), groups, parts);
  // [n * parts, pixels, taps, depth], of an input that has its channels first.
  const auto by_taps = [&](int64_t index, int64_t depth, const char* role) {
    const Shape shape = joined({n, element_count({parts, taps, depth})}, steps);
    return expect_shape(call.input(index), shape, role)
        .reshape({checked_product(n, parts), taps, depth, pixels})
        .move_axis(3, 1);
  };
  const Value starts = lattice(call, steps, 0, [&](int64_t axis, const Value& position) {
    return linear(position, double(window.axes[axis].stride), -double(window.axes[axis].padding));
  });
  const Value reaches = lattice(call, kernel, 0, [&](int64_t axis, const Value& position) {
    return linear(position, double(window.axes[axis].dilation), 0);
  });
  const Value at = map<double(double, double, double)>(
      [](double offset, double start, double reach) { return start + reach + offset; },
      by_taps(2, rank, "the offsets"), starts.reshape({pixels, 1, rank}),
      reaches.reshape({taps, rank}));
  const Value images = x.reshape(joined({at.dim(0), x.dim(1) / parts}, subshape(x.shape(), 2)));
  Value samples = sampled(images.move_axis(1, -1), at, {});
  if (call.optional_input(4))
    samples = call.invoke("multiply", {samples, by_taps(4, 1, "the mask").as(samples.dtype())});
  const int64_t depth = checked_product(w.dim(1), taps);
  const Value columns = samples.reshape({n, parts, pixels, taps, x.dim(1) / parts})
                            .permute({0, 2, 1, 4, 3})
                            .reshape({checked_product(n, pixels), groups, depth});
  Value y = product(columns.move_axis(1, 0),
                    w.reshape({groups, w.dim(0) / groups, depth}).move_axis(1, 2))
                .move_axis(0, 1)
                .reshape(joined(joined({n}, steps), {w.dim(0)}));
  if (call.optional_input(3)) y = add_bias(y, call.input(3));
  return y.as(x.dtype()).move_axis(-1, 1);
}

}  // namespace

OPDOCK_PREPARING void add_warping(Ops& ops) {
  add(ops, "GridSample", "x, grid", grid_sample, "x sampled at the points of a grid.")
      .attribute("mode", "linear")
      .attribute("padding_mode", "zeros")
      .attribute("align_corners", 0)
      .sample("float32[1,3,5,7] float32[1,2,2,2]=0,0.5,-1.2,0.9,0.3,0.3,1,-1");
  add(ops, "AffineGrid", "theta, size", affine_grid, "the grid of an affine map, for GridSample.")
      .attribute("align_corners", 0)
      .uses("matmul", "concat")
      .sample("float32[1,2,3] int64[4]=1,3,4,5");
  with_general_window(add(ops, "DeformConv", "x, w, offsets, bias?, mask?", deform_conv,
                          "Conv with each tap moved by an offset, and weighted by a mask.")
                          .attribute("group", 1)
                          .attribute("offset_group", 1))
      .attribute("kernel_shape", Shape{})
      .uses("matmul", "multiply")
      .sample("float32[1,3,5,6] float32[7,3,2,2] float32[1,8,4,5]");
}

}  // namespace opdock::onnx
