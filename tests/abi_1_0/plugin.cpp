// A plugin with each kind of kernel, built from the headers of release 1.0 in opdock/. Every later
// 1.x must load and run it, so nothing in this folder may change.
#include <opdock/plugin.hpp>

namespace {

struct ScaledSum {
  double scale = 1;
  template <class T>
  T operator()(T x, T y) const {
    return T(scale) * (x + y);
  }
};

struct SumOfSquares {
  template <class T>
  T identity() const {
    return 0;
  }
  template <class T>
  T step(T total, T x) const {
    return total + (x * x);
  }
  template <class T>
  T merge(T a, T b) const {
    return a + b;
  }
};

/// The running totals of each row of a matrix.
opdock::Value running_totals(const opdock::Call& call) {
  const opdock::Value x = call.input(0);
  opdock::require(x.rank() == 2, "needs a matrix, but got shape {}", x.shape());
  const int64_t rows = x.dim(0);
  const int64_t width = x.dim(1);
  const opdock::Value totals = call.allocate(opdock::DType::float32, x.shape());
  call.run({x}, {totals}, [=](const opdock::Run& run, const float* in, float* out) {
    run.parallel_for(rows, width, [&](int64_t begin, int64_t end) {
      for (int64_t i = begin * width; i < end * width; ++i)
        out[i] = in[i] + (i % width == 0 ? 0 : out[i - 1]);
    });
  });
  return totals;
}

}  // namespace

OPDOCK_PLUGIN("frozen", "1.0", ops) {
  using Float = opdock::Types<float>;
  ops.map<ScaledSum, Float>("frozen.scaled_sum").doc("scale * (x + y)").params("scale=1");
  ops.fold<SumOfSquares, Float>("frozen.sum_of_squares");
  ops.op("frozen.running_totals", running_totals);
}
