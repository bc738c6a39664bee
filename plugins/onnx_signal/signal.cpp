// ONNX's transforms, windows and mel filters, and the plugin itself.
#include <numbers>

#include "common/operands/onnx.hpp"
#include "fourier.hpp"

namespace opdock::onnx {
namespace {

OPDOCK_PREPARING Value signal_of(const Call& call) {
  const Value x = expect_rank_from(expect_float(call.input(0), "the signal"), 2, "the signal");
  require(x.dim(-1) == 1 || x.dim(-1) == 2,
          "the last axis of the signal must hold a real part, and perhaps an imaginary one, but it "
          "has shape {}",
          x.shape());
  return x;
}

/// x [..., length, 1 or 2] cut or padded with zeros to [..., n, 2].
OPDOCK_PREPARING Value complex_points(const Value& x, int64_t n) {
  require(n > 0, "the length of a transform must be positive, but is {}", n);
  const int64_t kept = std::min(n, x.dim(-2));
  return x.slice(-2, 0, kept)
      .as(DType::float64)
      .dense()
      .pad(joined(Shape(2 * (x.rank() - 2)), {0, n - kept, 0, 2 - x.dim(-1)}));
}

OPDOCK_PREPARING Value spectrum(const Call& call, const Value& x, int64_t n) {
  const Value y = fourier(complex_points(x, n), false);
  return flag(call, "onesided") ? y.slice(-2, 0, (n / 2) + 1) : y;
}

/// The real signal of a one-sided spectrum. Each bin that has a mirror image counts twice.
OPDOCK_PREPARING Value real_signal(const Call& call, const Value& x, int64_t n) {
  const Value half = x.slice(-2, 0, std::clamp<int64_t>((n / 2) + 1, 0, x.dim(-2)));
  const Value weighted = map<double(double, int64_t)>(
      [n](double part, int64_t bin) { return bin == 0 || 2 * bin == n ? part : 2 * part; }, half,
      positions(call, half.dim(-2), 0, 2));
  return fourier(complex_points(weighted, n), true).slice(-1, 0, 1);
}

OPDOCK_PREPARING Value dft(const Call& call) {
  const Value given = signal_of(call);
  const int64_t axis = normalize_axis(call.optional_input(2)
                                          ? read_integer(call.input(2), "the axis")
                                          : integer_or(call, "axis", is_before(call, 20) ? 1 : -2),
                                      given.rank());
  require(axis < given.rank() - 1,
          "the last axis holds parts of numbers, and cannot be transformed");
  const Value x = given.move_axis(axis, -2);
  const bool gives_real = flag(call, "inverse") && flag(call, "onesided");
  const int64_t n = call.optional_input(1) ? read_integer(call.input(1), "the length")
                    : gives_real           ? checked_product(2, x.dim(-2) - 1)
                                           : x.dim(-2);
  const Value y = gives_real              ? real_signal(call, x, n)
                  : flag(call, "inverse") ? fourier(complex_points(x, n), true)
                                          : spectrum(call, x, n);
  return y.as(x.dtype()).move_axis(-2, axis);
}

OPDOCK_PREPARING Value stft(const Call& call) {
  const Value given = call.input(0).rank() == 2 ? with_axis(call.input(0), 2) : signal_of(call);
  const Value x = expect_rank(expect_float(given, "the signal"), 3, "the signal");
  const int64_t step = read_integer(call.input(1), "the step");
  const std::optional<Value> window = call.optional_input(2);
  const int64_t n = call.optional_input(3) ? read_integer(call.input(3), "the frame length")
                    : window               ? window->size()
                                           : x.dim(1);
  require(step > 0 && n > 0 && n <= x.dim(1), "frames of {} every {} do not fit a signal of {}", n,
          step, x.dim(1));
  Value frames =
      x.view(0, {x.dim(0), ((x.dim(1) - n) / step) + 1, n, x.dim(2)},
             {x.stride(0), std::min(step, x.dim(1)) * x.stride(1), x.stride(1), x.stride(2)});
  if (window)
    frames = map<double(double, double)>(std::multiplies<>{}, frames,
                                         expect_shape(*window, {n, 1}, "the window"));
  return spectrum(call, frames, n).as(x.dtype());
}

/// a - b cos(t) + c cos(2t), as t makes one turn.
struct CosineWindow {
  double a, b, c;

  OPDOCK_PREPARING Value operator()(const Call& call) const {
    const int64_t size = read_integer(call.input(0), "the size");
    require(size >= 0, "the size must not be negative, but is {}", size);
    const double step = 2 * std::numbers::pi / double(flag(call, "periodic") ? size : size - 1);
    const auto height = [*this, step](double k) {
      return a - (b * std::cos(step * k)) + (c * std::cos(2 * step * k));
    };
    return map<double(double)>(height, positions(call, size))
        .as(named_type(call, "output_datatype"));
  }
};

/// Triangles whose corners are evenly spaced in mels, and rounded down to bins of the spectrum.
struct MelFilters {
  static constexpr Isa widest = Isa::baseline;
  double lowest, step, bins_per_hertz;

  static double mel(double hertz) { return 2595 * std::log10(1 + (hertz / 700)); }

  double operator()(double corner) const {
    return std::floor(bins_per_hertz * 700 * (std::pow(10, (lowest + (corner * step)) / 2595) - 1));
  }

  static double height(double bin, double left, double peak, double right) {
    if (bin == peak) return 1;
    const double slope = bin < peak ? (bin - left) / (peak - left) : (right - bin) / (right - peak);
    return std::max(slope, 0.0);
  }
};

OPDOCK_PREPARING Value mel_weight_matrix(const Call& call) {
  const int64_t filters = read_integer(call.input(0), "the number of mel bins");
  const int64_t length = read_integer(call.input(1), "the length");
  const int64_t rate = read_integer(call.input(2), "the sample rate");
  const auto low = call.input(3).read_one<double>();
  const auto high = call.input(4).read_one<double>();
  require(filters >= 0 && length >= 0 && rate > 0 && low >= 0 && high >= low,
          "cannot make {} filters from {} to {} Hz, for {} points at {} Hz", filters, low, high,
          length, rate);
  const int64_t count = checked_sum(filters, 2);
  const Value corners =
      map<double(double)>(MelFilters{MelFilters::mel(low),
                                     (MelFilters::mel(high) - MelFilters::mel(low)) / double(count),
                                     (double(length) + 1) / double(rate)},
                          positions(call, count));
  return map<double(double, double, double, double)>(
             [](auto... place) { return MelFilters::height(place...); },
             positions(call, (length / 2) + 1, 0, 2), corners.slice(0, 0, filters),
             corners.slice(0, 1, filters), corners.slice(0, 2, filters))
      .as(named_type(call, "output_datatype"));
}

OPDOCK_PREPARING void add_signal(Ops& ops) {
  add(ops, "DFT", "x, length?, axis?", dft,
      "the Fourier transform along an axis; the last holds the real and imaginary parts.")
      .attribute("inverse", 0)
      .attribute("onesided", 0)
      .optional_attribute<int64_t>("axis")
      .sample("float32[3,12,2]")
      .sample("float32[3,37,1] --attr=onesided=1");
  add(ops, "STFT", "x, step, window?, frame_length?", stft, "the DFT of each frame of a signal.")
      .attribute("onesided", 1)
      .sample("float32[2,40,1] int64[]=5 float32[16]");
  for (const auto& [type, shape] : {std::pair{"HannWindow", CosineWindow{0.5, 0.5, 0}},
                                    {"HammingWindow", {25.0 / 46, 21.0 / 46, 0}},
                                    {"BlackmanWindow", {0.42, 0.5, 0.08}}})
    add(ops, type, "size", shape, "that window.")
        .attribute("output_datatype", 1)
        .attribute("periodic", 1)
        .sample("int64[]=9");
  add(ops, "MelWeightMatrix", "mel_bins, dft_length, sample_rate, lower_hertz, upper_hertz",
      mel_weight_matrix, "the matrix that turns a one-sided spectrum into a mel spectrum.")
      .attribute("output_datatype", 1)
      .sample("int64[]=8 int64[]=64 int64[]=8000 float32[]=20 float32[]=4000");
}

}  // namespace
}  // namespace opdock::onnx

OPDOCK_PLUGIN("onnx_signal", "1.0", ops) { opdock::onnx::add_signal(ops); }
