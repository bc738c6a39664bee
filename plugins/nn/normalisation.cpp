#include <cmath>

#include "common/reductions/lines.hpp"
#include "common/reductions/rescaled.hpp"
#include "nn.hpp"

namespace opdock::nn {
namespace {

struct ScaleAndShift {
  static constexpr Algebra algebra = Algebra::affine;

  template <class T>
  T operator()(T x, T scale, T shift) const {
    return (x * scale) + shift;
  }
};

struct CentreScaleAndShift {
  static constexpr Algebra algebra = Algebra::affine;

  template <class T>
  T operator()(T x, T mean, T scale, T shift) const {
    return ((x - mean) * scale) + shift;
  }
};

/// In the type of x.
Value scale_and_shift(const Value& x, const Value& scale, const Value& shift) {
  const DType type = compute_type(x.dtype());
  return map<Floats>(ScaleAndShift{}, x, scale.as(type), shift.as(type));
}

/// Statistics are taken in float64, which takes one kernel and keeps squares from overflowing.
Value mean_of(const Value& x, const Shape& axes) {
  return fold<Types<double>>(reductions::MeanOf<reductions::Itself>{}, x.as(DType::float64), axes,
                             true);
}

Value mean_square_about(const Value& centre, const Value& x, const Shape& axes) {
  const auto square = [](double v, double c) { return (v - c) * (v - c); };
  return mean_of(map<double(double, double)>(square, x, centre), axes);
}

/// The mean is subtracted first, and with all its digits, so that a large one costs no precision.
/// The scale is worked out once if the parameters are constants.
Value normalise(const Value& x, const Value& mean, const Value& variance, const Value& gamma,
                const Value& beta, double epsilon) {
  const DType type = compute_type(common_type(x.dtype(), mean.dtype()));
  const Value scale = map<double(double, double)>(
      [=](double g, double v) { return g / std::sqrt(v + epsilon); }, gamma, variance);
  return map<Floats>(CentreScaleAndShift{}, x.as(type), mean.as(type), scale.as(type),
                     beta.as(type))
      .as(x.dtype());
}

OPDOCK_PREPARING Value batchnorm(const Call& call) {
  const Value x = expect_float(call.input(0), "the input");
  const bool has_gamma = call.iarg(0) != 0;
  const bool has_beta = call.iarg(1) != 0;
  Shape axes = call.iargs();
  axes.erase(axes.begin(), axes.begin() + 2);
  if (axes.empty()) axes = {-1};
  const auto input = [&](int64_t index, const char* role) {
    return along(call.input(index), x, axes, role);
  };
  return normalise(x, input(1, "the mean"), input(2, "the variance"),
                   has_gamma ? input(3, "gamma") : call.constant(1.0),
                   has_beta ? input(has_gamma ? 4 : 3, "beta") : call.constant(0.0), call.param(0));
}

OPDOCK_PREPARING void fused_batch_norm(const Call& call) {
  const Value x = expect_rank(expect_float(call.input(0), "the input"), 4, "the input");
  const int64_t axis = call.iarg(0) != 0 ? 1 : 3;
  const bool training = call.iarg(1) != 0;
  const Shape others{0, 2, 4 - axis};
  const auto input = [&](int64_t index, const char* role) {
    return along(call.input(index), x, {axis}, role);
  };
  const Value mean = training ? mean_of(x, others) : input(3, "the mean");
  const Value variance = training ? mean_square_about(mean, x, others) : input(4, "the variance");
  const double epsilon = std::max(call.param(0, 1e-3), 1.001e-5);
  call.result(normalise(x, mean, variance, input(1, "gamma"), input(2, "beta"), epsilon));

  const Value zero = call.constant(0.0);
  const double count = double(x.dim(0)) * double(x.dim(2)) * double(x.dim(4 - axis));
  const Value unbiased = scale_and_shift(variance.as(DType::float64),
                                         call.constant(count / std::max(count - 1, 1.0)), zero);
  for (const Value& statistic : {mean, unbiased})
    call.result((training ? statistic.reshape({x.dim(axis)}) : zero.broadcast({x.dim(axis)}))
                    .as(x.dtype()));
}

/// Works on differences from a line's first element, so that a large mean costs no precision and a
/// constant line has no spread at all. If squares leave the safe range, it scales and starts again.
struct Standardize {
  static constexpr int cost = 5;
  double epsilon = 0;
  bool keeps_nan = false;

  template <class Lines, class T>
  void operator()(const Lines& lines, const T* x, T* y) const {
    const auto count = static_cast<T>(lines.length);
    const T added = static_cast<T>(epsilon) * count;
    const T least = epsilon > 0 ? std::numeric_limits<T>::min() : 0;
    const T for_nan = keeps_nan ? std::numeric_limits<T>::quiet_NaN() : 0;
    auto unit = lines.per_line([](int /*line*/) { return T{1}; });
    for (bool is_scaled = false;; is_scaled = true) {
      const auto first = lines.per_line([&](int line) { return x[line] * unit[line]; });
      const auto offset = [&](int64_t i, int line) { return (x[i] * unit[line]) - first[line]; };
      const auto sum = lines.sum(offset);
      const auto mean = lines.per_line([&](int line) { return sum[line] / count; });
      const auto centred = [&](int64_t i, int line) { return offset(i, line) - mean[line]; };
      const auto squares =
          lines.sum([&](int64_t i, int line) { return centred(i, line) * centred(i, line); });
      const auto safe_unit = lines.per_line([&](int line) {
        return SafeRange<T>::scale_for(squares[line] + (first[line] * first[line]) + added);
      });
      if (!is_scaled && safe_unit != unit) {
        unit = safe_unit;
        continue;
      }
      const auto scale = lines.per_line([&](int line) {
        const T spread = squares[line] + (added * unit[line] * unit[line]);
        return std::sqrt(count) / std::sqrt(spread < least ? least : spread);
      });
      return lines.each([&](int64_t i, int line) {
        const T score = centred(i, line) * scale[line];
        y[i] = std::isnan(score) ? for_nan : score;
      });
    }
  }
};

OPDOCK_PREPARING Value standardized(const Call& call, const Shape& axes) {
  const Value x = call.input(0);
  const bool has_epsilon = call.has_attribute("epsilon");
  return lines::apply(
      call, x, normalize_axes(axes, x.rank()),
      Standardize{has_epsilon ? call.attribute<double>("epsilon") : 0, has_epsilon});
}

OPDOCK_PREPARING Value standardize(const Call& call) {
  return standardized(call, call.input_count() > 1 ? call.input(1).read() : call.iargs())
      .as(call.input(0).dtype());
}

OPDOCK_PREPARING Value layer_norm(const Call& call) {
  const Value x = call.input(0);
  const Shape channels{channel_axis(call, true)};
  const Value gain = along(call.input(1), x, channels, "the gain");
  const Value bias =
      call.input_count() > 2 ? along(call.input(2), x, channels, "the bias") : call.constant(0.0F);
  return scale_and_shift(standardized(call, call.iargs()), gain, bias).as(x.dtype());
}

/// With `PerElement`, the norm is first divided by the number of elements in it.
template <bool PerElement>
OPDOCK_PREPARING Value clip_by_norm(const Call& call) {
  const Value x = expect_float(call.input(0), "the input");
  require(call.param(0) >= 0, "the limit must not be negative, but is {}", call.param(0));
  const Value norms =
      fold<Types<double>>(reductions::Norm2{}, x.as(DType::float64), call.iargs(), true);
  const double limit = call.param(0) * (PerElement ? double(x.size()) / double(norms.size()) : 1);
  const auto factor = [=](double norm) { return norm <= limit ? 1 : limit / norm; };
  return map<double(double, double)>(std::multiplies<>{}, x, map<double(double)>(factor, norms))
      .as(x.dtype());
}

template <class T>
struct LocalResponse {
  int64_t pixels, channels, before, after;
  T bias, alpha, beta;

  void sum_squares(const T* x, T* y) const {
    std::fill_n(y, channels, 0);
    for (int64_t shift = -before; shift <= after; ++shift) {
      const int64_t end = std::min(channels, channels - shift);
      OPDOCK_INDEPENDENT
      for (int64_t c = std::max<int64_t>(-shift, 0); c < end; ++c)
        y[c] += x[c + shift] * x[c + shift];
    }
  }

  /// For a pixel where a square or a power is out of range, or the base is not positive.
  [[gnu::noinline]] void with_care(const T* x, T* y) const {
    for (int64_t c = 0; c < channels; ++c) {
      long double squares = 0;
      for (int64_t k = std::max<int64_t>(c - before, 0); k <= c + after && k < channels; ++k)
        squares += static_cast<long double>(x[k]) * x[k];
      y[c] = static_cast<T>(x[c] * std::pow(bias + (alpha * squares), -beta));
    }
  }

  void operator()(const Run& run, const T* x, T* y) const {
    run.parallel_for(pixels, 20 * channels, [&](int64_t begin, int64_t end) {
      vectorized(run.isa(), [=, *this] {
        for (int64_t first = begin * channels; first < end * channels; first += channels) {
          sum_squares(x + first, y + first);
          int unsafe = 0;
          OPDOCK_INDEPENDENT
          for (int64_t i = first; i < first + channels; ++i) {
            const T base = bias + (alpha * y[i]);
            const T power = math::exp(-beta * math::log(base));
            unsafe |= SafeRange<T>::exceeded_by(base) | SafeRange<T>::exceeded_by(power);
            y[i] = x[i] * power;
          }
          if (unsafe != 0) with_care(x + first, y + first);
        }
      });
    });
  }
};

OPDOCK_PREPARING Value lrn(const Call& call) {
  const Value x = expect_rank(call.input(0), 4, "the input");
  const int64_t radius = call.iarg(0);
  const int64_t after = call.iarg(1, radius);
  require(std::min(radius, after) >= 0, "the radius must not be negative, but is {}",
          std::min(radius, after));
  if (call.param(2) == 0) return expect_float(x, "the input");
  const Value y = call.allocate(compute_type(x.dtype()), x.shape());
  dispatch<Floats>(x.dtype(), [&]<class T>() {
    call.run({x}, {y},
             LocalResponse<T>{element_count(x.shape(), 0, 3), x.dim(3), std::min(radius, x.dim(3)),
                              std::min(after, x.dim(3)), T(call.param(0)), T(call.param(1)),
                              T(call.param(2))});
  });
  return y.as(x.dtype());
}

}  // namespace

OPDOCK_PREPARING void add_normalisation(Ops& ops) {
  ops.op("batchnorm", batchnorm)
      .doc("gamma*(x - mean)/sqrt(variance + epsilon) + beta, for inputs (x, mean, variance, ...).")
      .attribute<double>("epsilon")
      .attribute<int64_t>("has_gamma")
      .attribute<int64_t>("has_beta")
      .optional_attribute<Shape>("axes")
      .sample(
          "float32[2,3,4] float32[3] float32[3] float32[3] float32[3] --iargs=1,1,1 "
          "--params=0.001");
  ops.op("fused_batch_norm", fused_batch_norm)
      .doc("batchnorm of images, for inputs (x, gamma, beta, mean, variance), and x's statistics.")
      .params("epsilon=0.001,is_nchw,training")
      .sample("float32[2,3,3,4] float32[4] float32[4] float32[4] float32[4] --iargs=0,0")
      .sample("float32[2,4,3,3] float32[4] float32[4] --iargs=1,1");
  ops.op("standardize", standardize)
      .doc(
          "(x - mean)/deviation over the axes, and 0 where that is NaN. With an epsilon, that is "
          "added to the variance, and NaN stays.")
      .optional_attribute<Shape>("axes")
      .optional_attribute<double>("epsilon")
      .sample("float32[3,5,40] --iargs=1");
  ops.op("layer_norm", layer_norm)
      .doc("standardize(x)*gain + bias, the last two running along the channels.")
      .optional_attribute<Shape>("axes")
      .attribute("channels_first", true)
      .optional_attribute<double>("epsilon")
      .sample("float32[3,40] float32[40] float32[40] --iargs=1");
  ops.op("clipbynorm", clip_by_norm<false>)
      .doc("x scaled down where its Euclidean norm over the axes exceeds the limit.")
      .params("limit,axes=all")
      .sample("float32[3,5] --params=1 --iargs=1");
  ops.op("clipbyavgnorm", clip_by_norm<true>)
      .doc("clipbynorm, with the norm divided by the number of elements in it.")
      .params("limit,axes=all")
      .sample("float32[3,5] --params=0.1 --iargs=1");
  ops.op("lrn", lrn)
      .alias("local_response_normalization")
      .doc("x/(bias + alpha*s)^beta, where s sums x^2 within the radius along the last axis.")
      .attribute<double>("bias")
      .attribute<double>("alpha")
      .attribute<double>("beta")
      .attribute<int64_t>("radius")
      .optional_attribute<int64_t>("radius_after")
      .sample("float32[2,2,3,20] --params=1,0.1,0.75 --iargs=2");
}

}  // namespace opdock::nn
