// Ops that sort elements into bins or bits.
#include <algorithm>
#include <cmath>

#include "search.hpp"

namespace opdock::search {
namespace {

/// The sum of the weights in each bin, as `type`; with no weights, the counts. `bin_of(run, first,
/// n, bins)` gives the bins of some of the `size` elements, or -1 to leave one out.
template <class BinOf>
Value tally(const Call& call, std::vector<Value> reads, const std::optional<Value>& weights,
            int64_t size, const Shape& shape, DType type, BinOf bin_of) {
  const bool weighted = weights.has_value();
  reads.push_back(weighted ? widened(weights->as(type)) : call.constant(true));
  const Value totals = call.allocate(is_float(type) ? DType::float64 : DType::uint64, shape);
  dispatch<Types<double, uint64_t>>(totals.dtype(), [&]<class T>() {
    call.run(reads, {totals},
             [=, reader = BlockReader<T>(reads.back().dtype()), last = reads.size() - 1,
              bin_count = totals.size()](const Run& run, T* total) {
               constexpr int64_t block = BlockReader<T>::block;
               int64_t bins[block];
               T shares[block];
               std::fill_n(shares, block, 1);
               std::fill_n(total, bin_count, 0);
               for (int64_t first = 0; first < size; first += block) {
                 const int64_t n = std::min(block, size - first);
                 bin_of(run, first, n, bins);
                 if (weighted) reader.read(run.in<std::byte>(last), first, n, shares);
                 for (int64_t i = 0; i < n; ++i)
                   if (bins[i] >= 0) total[bins[i]] += shares[i];
               }
             });
  });
  return totals.as(type);
}

OPDOCK_PREPARING std::optional<Value> weights_for(const Call& call, const Value& x) {
  if (call.input_count() < 3 || call.input(2).size() == 0) return std::nullopt;
  require(call.input(2).shape() == x.shape(), "weights {} must have the shape of x, {}",
          call.input(2).shape(), x.shape());
  return call.input(2);
}

OPDOCK_PREPARING Value bincount(const Call& call) {
  const Value x = call.input(0);
  require_integers(x, "the values to count");
  const int64_t count = read_integer(call.input(1), "the number of bins");
  require(count >= 0, "the number of bins must not be negative, but is {}", count);
  const std::optional<Value> weights = weights_for(call, x);
  const auto bin_of = [count, reader = BlockReader<int64_t>(x.dtype()),
                       is_unsigned = x.dtype() == DType::uint64](const Run& run, int64_t first,
                                                                 int64_t n, int64_t* bins) {
    reader.read(run.in<std::byte>(0), first, n, bins);
    for (int64_t& bin : std::span(bins, n)) {
      require(bin >= 0 || is_unsigned, "cannot count the negative value {}", bin);
      if (bin >= count) bin = -1;
    }
  };
  return tally(call, {x}, weights, x.size(), {count}, weights ? weights->dtype() : DType::int64,
               bin_of);
}

OPDOCK_PREPARING Value confusion_matrix(const Call& call) {
  const Value labels = call.input(0);
  const Value predictions = call.input(1);
  require(labels.rank() <= 1 && predictions.shape() == labels.shape(),
          "labels and predictions must be vectors of one length, but have shapes {} and {}",
          labels.shape(), predictions.shape());
  int64_t classes = call.iarg(0, 0);
  if (call.iargs().empty())
    for (const Value& input : {labels, predictions})
      for_each_as_integer(
          input, [&](int64_t label) { classes = std::max(classes, checked_sum(label, 1)); });
  require(classes > 0 || (classes == 0 && labels.size() == 0),
          "the number of classes must be positive, but is {}", classes);
  const auto bin_of = [classes, rows = BlockReader<int64_t>(labels.dtype()),
                       columns = BlockReader<int64_t>(predictions.dtype())](
                          const Run& run, int64_t first, int64_t n, int64_t* bins) {
    int64_t predicted[BlockReader<int64_t>::block];
    rows.read(run.in<std::byte>(0), first, n, bins);
    columns.read(run.in<std::byte>(1), first, n, predicted);
    for (int64_t i = 0; i < n; ++i) {
      for (const int64_t label : {bins[i], predicted[i]})
        require(label >= 0 && label < classes, "{} is not one of {} classes", label, classes);
      bins[i] = (bins[i] * classes) + predicted[i];
    }
  };
  return tally(call, {widened(labels), widened(predictions)}, weights_for(call, labels),
               labels.size(), {classes, classes}, call.dtype(call.darg(0, DType::int64)), bin_of);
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
  call.run({widened(x), range}, {counts},
           [=, reader = BlockReader<double>(x.dtype())](const Run& /*run*/, const std::byte* values,
                                                        const double* ends, int64_t* count) {
             const double low = ends[0];
             const double step = (ends[1] - low) / static_cast<double>(bins);
             require(step > 0 && std::isfinite(step), "cannot cut the range {} to {} into {} bins",
                     low, ends[1], bins);
             std::fill_n(count, bins, 0);
             reader.for_each(values, n, [&](int64_t /*position*/, double value) {
               require(!std::isnan(value), "NaN belongs in no bin");
               ++count[std::clamp<int64_t>(convert<int64_t>((value - low) / step), 0, bins - 1)];
             });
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
  ops.op("confusion_matrix", confusion_matrix)
      .doc(
          "How often each label (the row) meets each prediction (the column), or the sum of their "
          "weights in the third input")
      .params("classes=largest+1")
      .sample("int32[4]=0,2,1,2 int32[4]=0,1,1,2");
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
