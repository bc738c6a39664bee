#include "fourier.hpp"

#include <numbers>
#include <unsupported/Eigen/FFT>

#include "common/kernels/grid.hpp"

namespace opdock::onnx {
namespace {

using Complex = std::complex<double>;

/// Whether n has only small prime factors. The time of Eigen's transform grows as n times the
/// greatest of them, and it cannot take a length of 1.
bool suits_eigen(int64_t n) {
  constexpr int64_t greatest_factor = 31;
  if (n == 1) return false;
  for (int64_t factor = 2; factor <= greatest_factor; ++factor)
    while (n % factor == 0) n /= factor;
  return n == 1;
}

/// Bluestein's method: with its terms turned by a chirp, a transform is a convolution, which may be
/// padded to a power of two.
class Bluestein {
 public:
  static int64_t padded(int64_t n) { return std::bit_ceil<uint64_t>(2 * n); }
  static int64_t scratch_size(int64_t n) { return n + (3 * padded(n)); }

  Bluestein(Eigen::FFT<double>& fft, int64_t n, bool is_inverse, Complex* scratch)
      : fft_(fft),
        n_(n),
        m_(padded(n)),
        is_inverse_(is_inverse),
        chirp_(scratch),
        filter_(chirp_ + n),
        signal_(filter_ + m_),
        spectrum_(signal_ + m_) {
    std::fill_n(signal_, m_, 0);
    for (int64_t k = 0; k < n; ++k) {
      const double angle = std::numbers::pi * double(k * k % (2 * n)) / double(n);
      chirp_[k] = std::polar(1.0, is_inverse ? angle : -angle);
      signal_[k] = signal_[(m_ - k) % m_] = std::conj(chirp_[k]);
    }
    fft_.fwd(filter_, signal_, m_);
  }

  void transform(const Complex* x, Complex* y) {
    for (int64_t k = 0; k < m_; ++k) signal_[k] = k < n_ ? x[k] * chirp_[k] : 0;
    fft_.fwd(spectrum_, signal_, m_);
    for (int64_t k = 0; k < m_; ++k) spectrum_[k] *= filter_[k];
    fft_.inv(signal_, spectrum_, m_);
    for (int64_t k = 0; k < n_; ++k) y[k] = signal_[k] * chirp_[k] / double(is_inverse_ ? n_ : 1);
  }

 private:
  Eigen::FFT<double>& fft_;
  int64_t n_, m_;
  bool is_inverse_;
  Complex *chirp_, *filter_, *signal_, *spectrum_;
};

}  // namespace

OPDOCK_PREPARING Value fourier(const Value& x, bool is_inverse) {
  constexpr int64_t most_points = 1 << 28;  // Eigen counts in int.
  const Call call(x.call());
  const int64_t n = x.dim(-2);
  require(n <= most_points, "a transform of {} points is over the limit of {}", n, most_points);
  const Value y = call.allocate(DType::float64, x.shape());
  if (y.size() == 0) return y;
  const int64_t rows = x.size() / (2 * n);
  const int64_t parts = std::min(rows, call.threads());
  const int64_t room = suits_eigen(n) ? 0 : Bluestein::scratch_size(n);
  const auto kernel = [=](const Run& run, const double* in, double* out, double* scratch) {
    run.parallel_for(parts, 100 * n * rows / parts, [&](int64_t begin, int64_t end) {
      Eigen::FFT<double> fft;
      std::optional<Bluestein> padded;
      if (room > 0)
        padded.emplace(fft, n, is_inverse, reinterpret_cast<Complex*>(scratch) + (begin * room));
      const Range all{0, rows};
      for (int64_t row = all.part(begin, parts).first; row < all.part(end - 1, parts).last; ++row) {
        const Complex* from = reinterpret_cast<const Complex*>(in) + (row * n);
        Complex* to = reinterpret_cast<Complex*>(out) + (row * n);
        if (padded)
          padded->transform(from, to);
        else
          is_inverse ? fft.inv(to, from, n) : fft.fwd(to, from, n);
      }
    });
  };
  call.run({x}, {y, call.allocate(DType::float64, {parts, room, 2})}, kernel);
  return y;
}

}  // namespace opdock::onnx
