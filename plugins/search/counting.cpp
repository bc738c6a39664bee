// Ops that sort elements into bins or bits.
#include <algorithm>
#include <cmath>

#include "search.hpp"

namespace opdock::search {
namespace {

OPDOCK_PREPARING Value bincount(const Call& call) {
  const Value x = call.input(0);
  require_integers(x, "the values to count");
  const int64_t bins = read_integer(call.input(1), "the number of bins");
  require(bins >= 0, "the number of bins must not be negative, but is {}", bins);
  const bool weighted = call.input_count() > 2 && call.input(2).size() > 0;
  const Value weights = weighted ? call.input(2) : call.constant(int64_t{1});
  require(!weighted || weights.shape() == x.shape(), "weights {} must have the shape of x, {}",
          weights.shape(), x.shape());
  const int64_t n = x.size();
  const bool is_unsigned = x.dtype() == DType::uint64;
  const Value totals =
      call.allocate(is_float(weights.dtype()) ? DType::float64 : DType::uint64, {bins});
  dispatch<Types<double, uint64_t>>(totals.dtype(), [&]<class T>() {
    call.run({x, weights}, {totals},
             [=](const Run& /*run*/, const int64_t* values, const T* weight, T* total) {
               std::fill_n(total, bins, 0);
               for (int64_t i = 0; i < n; ++i) {
                 require(values[i] >= 0 || is_unsigned, "cannot count the negative value {}",
                         values[i]);
                 if (values[i] >= 0 && values[i] < bins)
                   total[values[i]] += weight[weighted ? i : 0];
               }
             });
  });
  return totals.as(weights.dtype());
}

OPDOCK_PREPARING Value histogram_fixed_width(const Call& call) {
  const Value x = call.input(0);
  const Value range = call.input(1);
  require(range.size() == 2, "the range must hold 2 values, but has shape {}", range.shape());
  const int64_t bins = call.input_count() > 2 ? read_integer(call.input(2), "the number of bins")
                                              : call.iarg(0, 100);
  require(bins > 0, "the number of bins must be positive, but is {}", bins);
  const int64_t n = x.size();
  const Value counts = call.allocate(DType::int64, {bins});
  call.run(
      {x, range}, {counts},
      [=](const Run& /*run*/, const double* values, const double* ends, int64_t* count) {
        const double low = ends[0];
        const double step = (ends[1] - low) / static_cast<double>(bins);
        require(step > 0 && std::isfinite(step), "cannot cut the range {} to {} into {} bins", low,
                ends[1], bins);
        std::fill_n(count, bins, 0);
        for (int64_t i = 0; i < n; ++i) {
          require(!std::isnan(values[i]), "NaN belongs in no bin");
          ++count[std::clamp<int64_t>(convert<int64_t>((values[i] - low) / step), 0, bins - 1)];
        }
      });
  return counts;
}

OPDOCK_PREPARING Value exceeds(const Value& x, const Value& threshold) {
  require(threshold.size() == 1, "the threshold must be a single value, but has shape {}",
          threshold.shape());
  return map<WideTypes>(std::greater<>{}, x, threshold.reshape({}));
}

OPDOCK_PREPARING Value compare_and_bitpack(const Call& call) {
  const Value x = call.input(0);
  require(x.rank() > 0, "needs an input of rank 1 or more, but got a scalar");
  Shape widths(2 * x.rank());
  widths.back() = -x.dim(-1) & 7;
  const Value bits = (x.dtype() == DType::boolean ? x : exceeds(x, call.input(1))).pad(widths);
  Shape sizes = bits.shape();
  sizes.back() /= 8;
  const Value packed = call.allocate(DType::uint8, sizes);
  call.run({bits}, {packed}, [n = packed.size()](const Run& run, const bool* in, uint8_t* out) {
    run.parallel_for(n, 8, [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) {
        int byte = 0;
        for (int bit = 0; bit < 8; ++bit) byte = (2 * byte) + in[(8 * i) + bit];
        out[i] = byte;
      }
    });
  });
  return packed;
}

}  // namespace

OPDOCK_PREPARING void add_counting(Ops& ops) {
  ops.op("bincount", bincount)
      .doc(
          "How often each integer below the second input occurs in x, or the sum of its weights "
          "in the third")
      .sample("int32[5]=1,3,1,0,7 int32[]=4");
  ops.op("histogram_fixed_width", histogram_fixed_width)
      .doc(
          "Counts of x in equal bins over the range in the second input; the end bins take what "
          "lies outside")
      .params("bins=100")
      .sample("float32[20] float32[2]=0,2 int32[]=4");
  ops.op("compare_and_bitpack", compare_and_bitpack)
      .doc("x > threshold, or a bool x, packed along the last axis with the first bit highest")
      .sample("float32[2,16] float32[]");
}

}  // namespace opdock::search
