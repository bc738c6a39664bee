// Colour spaces and adjustments. Hue is a fraction of a turn, from red through green and blue.
#include <algorithm>
#include <cmath>

#include "common/reductions/rescaled.hpp"
#include "image.hpp"

namespace opdock::image {
namespace {

template <class T>
using Pixel = std::array<T, 3>;

/// A colour as its hue, and the least and greatest of its three channels.
template <class T>
struct Tint {
  T hue, low, high;

  static Tint of(Pixel<T> rgb) {
    const auto [r, g, b] = rgb;
    const T least = std::min({r, g, b});
    const T most = std::max({r, g, b});
    const T range = most - least;
    const T sixths = r == most ? g - b : g == most ? b - r + (2 * range) : r - g + (4 * range);
    const T turn = range == 0 ? 0 : sixths / (6 * range);
    return {turn < 0 ? turn + 1 : turn, least, most};
  }

  static Tint of_hsv(T h, T saturation, T value) { return {h, value * (1 - saturation), value}; }

  T saturation() const { return high > 0 ? (high - low) / high : 0; }

  Pixel<T> rgb() const {
    const auto level = [&](T ramp) { return low + ((high - low) * std::clamp<T>(ramp, 0, 1)); };
    return {level(std::abs((6 * hue) - 3) - 1), level(2 - std::abs((6 * hue) - 2)),
            level(2 - std::abs((6 * hue) - 4))};
  }
};

/// Replaces each pixel with `change(pixel, amount)`.
template <class Change>
Value map_pixels(const Call& call, const Value& amount, Change change) {
  const int64_t axis = call.iarg(0, -1);
  const Value x = call.input(0).move_axis(axis, -1);
  require(x.dim(-1) == 3, "axis {} must hold 3 channels, but holds {}", axis, x.dim(-1));
  const int64_t count = x.size() / 3;
  const Value y = call.allocate(compute_type(x.dtype()), x.shape());
  dispatch<Floats>(x.dtype(), [&]<class T>() {
    call.run({x, amount}, {y}, [=](const Run& run, const T* in, const T* by, T* out) {
      run.parallel_for(count, 60, [&](int64_t begin, int64_t end) {
        for (int64_t i = 3 * begin; i < 3 * end; i += 3)
          std::ranges::copy(change(Pixel<T>{in[i], in[i + 1], in[i + 2]}, *by), out + i);
      });
    });
  });
  return y.as(x.dtype()).move_axis(-1, axis);
}

Value rgb_to_hsv(const Call& call) {
  return map_pixels(call, call.constant(0), []<class T>(Pixel<T> rgb, T) {
    const auto tint = Tint<T>::of(rgb);
    return Pixel<T>{tint.hue, tint.saturation(), tint.high};
  });
}

Value hsv_to_rgb(const Call& call) {
  return map_pixels(call, call.constant(0), []<class T>(Pixel<T> hsv, T) {
    return Tint<T>::of_hsv(hsv[0], hsv[1], hsv[2]).rgb();
  });
}

Value adjust_hue(const Call& call) {
  return map_pixels(call, input_or_param(call, 1, 0, "delta"), []<class T>(Pixel<T> rgb, T delta) {
    auto tint = Tint<T>::of(rgb);
    tint.hue += delta - std::floor(tint.hue + delta);
    return tint.rgb();
  });
}

Value adjust_saturation(const Call& call) {
  const Value amount = input_or_param(call, 1, 0, "the factor");
  return map_pixels(call, amount, []<class T>(Pixel<T> rgb, T factor) {
    const auto tint = Tint<T>::of(rgb);
    const T saturation = std::clamp<T>(tint.saturation() * factor, 0, 1);
    return Tint<T>::of_hsv(tint.hue, saturation, tint.high).rgb();
  });
}

/// How much of each of a pixel's three channels goes into one new channel.
using Mix = std::array<double, 3>;

/// Each channel of the result is a mix of those of x. Integer pixels are truncated.
Value mixed(const Call& call, std::span<const Mix> mixes) {
  const int64_t axis = call.iarg(0, -1);
  const Value x = call.input(0);
  require(x.dim(axis) == 3, "axis {} must hold 3 channels, but holds {}", axis, x.dim(axis));
  const DType type = is_float(x.dtype()) ? compute_type(x.dtype()) : DType::float32;
  Shape shape = x.shape();
  shape[normalize_axis(axis, x.rank())] = std::ssize(mixes);
  const Value y = call.allocate(x.dtype(), shape);
  for (int64_t channel = 0; const Mix& mix : mixes) {
    const auto formula = [mix]<class T>(T a, T b, T c) {
      return (T(mix[0]) * a) + (T(mix[1]) * b) + (T(mix[2]) * c);
    };
    const auto part = [&](int64_t k) { return x.slice(axis, k, 1).as(type); };
    y.slice(axis, channel++, 1).assign(map<Floats>(formula, part(0), part(1), part(2)));
  }
  return y;
}

constexpr Mix luma{0.299, 0.587, 0.114};
constexpr Mix grey_of_rgb[] = {{0.2989, 0.587, 0.114}};
constexpr Mix yiq_of_rgb[] = {
    luma, {0.59590059, -0.27455667, -0.32134392}, {0.2115, -0.52273617, 0.31119955}};
constexpr Mix yuv_of_rgb[] = {
    luma, {-0.14714119, -0.2888691, 0.43601035}, {0.61497538, -0.51496512, -0.10001026}};
constexpr Mix rgb_of_yiq[] = {
    {1, 0.95598634, 0.6208248}, {1, -0.27201283, -0.64720424}, {1, -1.10674021, 1.70423049}};
constexpr Mix rgb_of_yuv[] = {
    {1, 0, 1.13988303}, {1, -0.394642334, -0.58062185}, {1, 2.03206185, 0}};

Value adjust_contrast(const Call& call) {
  const Value x = expect_rank_from(expect_float(call.input(0), "the image"), 3, "the image");
  const Value factor = input_or_param(call, 1, 0, "the factor").as(compute_type(x.dtype()));
  const Value mean = fold<Floats>(reductions::Mean{}, x.as(factor.dtype()), {-3, -2}, true);
  return map<Floats>([](auto v, auto m, auto f) { return ((v - m) * f) + m; }, x, mean, factor);
}

}  // namespace

void add_colour(Ops& ops) {
  ops.op("rgb_to_hsv", rgb_to_hsv)
      .doc("Red, green and blue as hue, saturation and value.")
      .params("channel_axis=-1")
      .sample("float32[4,5,3]");
  ops.op("hsv_to_rgb", hsv_to_rgb)
      .doc("Hue, saturation and value as red, green and blue.")
      .params("channel_axis=-1")
      .sample("float32[3,2]=0.1,0.7,0.5,1,0.9,0.3 --iargs=0");
  const auto add_mixing = [&](const char* name, std::span<const Mix> mixes, const char* doc) {
    ops.op(name, [mixes](const Call& call) { return mixed(call, mixes); })
        .doc(doc)
        .params("channel_axis=-1")
        .sample("float32[4,5,3]");
  };
  add_mixing("rgb_to_grs", grey_of_rgb, "Red, green and blue as one channel of grey.");
  add_mixing("rgb_to_yiq", yiq_of_rgb, "Red, green and blue as NTSC's Y, I and Q.");
  add_mixing("rgb_to_yuv", yuv_of_rgb, "Red, green and blue as PAL's Y, U and V.");
  add_mixing("yiq_to_rgb", rgb_of_yiq, "The inverse of rgb_to_yiq.");
  add_mixing("yuv_to_rgb", rgb_of_yuv, "The inverse of rgb_to_yuv.");
  ops.op("adjust_hue", adjust_hue)
      .doc("RGB pixels with their hue turned by delta, which may be a second input.")
      .params("delta,channel_axis=-1")
      .sample("float32[4,5,3] float32[]=0.3");
  ops.op("adjust_saturation", adjust_saturation)
      .doc("RGB pixels with their saturation scaled by factor, which may be a second input.")
      .params("factor,channel_axis=-1")
      .sample("float32[4,5,3] --params=1.5");
  ops.op("adjust_contrast_v2", adjust_contrast)
      .doc("(x - m)*factor + m, where m is the mean of each channel of each NHWC image.")
      .params("factor")
      .sample("float32[2,4,5,3] float32[]=2");
}

}  // namespace opdock::image
