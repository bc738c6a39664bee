// Products of 8-bit integers. The kernels multiply the bytes as they are stored, and the zero
// points come in afterwards: sum((a - x)(b - y)) = sum(ab) - x sum(b) - y sum(a - x).
#include "common/kernels/gemm/bytes.hpp"

#include <numeric>
#include <opdock/sdk/map.hpp>

#include "common/kernels/epilogue.hpp"
#include "common/kernels/gemm/byte_kernels.hpp"
#include "common/kernels/gemm/layout.hpp"
#include "common/operands/results.hpp"

namespace opdock::gemm {
namespace detail {
namespace {

/// Inverting this bit turns int8 into uint8 by adding 128, or back by subtracting it.
constexpr uint8_t sign_bit = 0x80;

/// [matrices, k, n] as [matrices, size], with zeros up to whole groups and vectors.
OPDOCK_PREPARING Value pack_bytes(const Call& call, Value b, const ByteKernel& kernel) {
  const auto [width, lanes] = kernel.panels;
  constexpr int64_t group = byte_group;
  const int64_t n = b.dim(2);
  const int64_t k = round_up(b.dim(1), group);
  b = b.pad({0, 0, 0, k - b.dim(1), 0, 0});
  const Value packed =
      call.allocate(DType::int8, {b.dim(0), checked_product(k, round_up(n, lanes))});
  const auto copy_panels = [&](int64_t column, int64_t count, int64_t columns) {
    const int64_t padded = round_up(columns, lanes);
    const Value target = packed.view(column * k, {b.dim(0), count, k / group, padded, group},
                                     {packed.stride(0), k * padded, padded * group, group, 1});
    if (padded > columns) target.assign(call.constant(int8_t{0}));
    target.slice(3, 0, columns)
        .assign(b.view(
            column * b.stride(2), {b.dim(0), count, k / group, columns, group},
            {b.stride(0), columns * b.stride(2), group * b.stride(1), b.stride(2), b.stride(1)}));
  };
  if (n >= width) copy_panels(0, n / width, width);
  if (n % width > 0) copy_panels(n - (n % width), 1, n % width);
  return packed;
}

/// For each of some packed matrices: the sum of each column, and then whether each is not mild.
struct SurveyColumns {
  void operator()(const Run& run, const int8_t* b, uint32_t* all) const {
    std::fill_n(all, 2 * matrices * n, 0);
    vectorized(run.isa(), [&] {
      for (uint32_t* sums = all; sums != all + (2 * matrices * n); sums += 2 * n)
        for (int64_t first = 0; first < n; first += panels.width) {
          const int64_t columns = std::min(panels.width, n - first);
          for (int64_t step = 0; step < groups; ++step, b += panels.padded(columns) * byte_group)
            add(b, columns, sums + first, sums + n + first);
        }
    });
  }

  static void add(const int8_t* groups, int64_t columns, uint32_t* sums, uint32_t* harsh) {
    OPDOCK_INDEPENDENT
    for (int64_t column = 0; column < columns; ++column) {
      uint32_t group = 0;
      std::memcpy(&group, groups + (column * byte_group), sizeof group);
      const auto byte = [&](int i) { return static_cast<int32_t>(group << (8 * i)) >> 24; };
      sums[column] += byte(0) + byte(1) + byte(2) + byte(3);
      harsh[column] |= (are_mild(byte(0), byte(1)) ? 0 : 1) | (are_mild(byte(2), byte(3)) ? 0 : 1);
    }
  }

  Panels panels;
  int64_t matrices, n, groups;
};

/// One thread's share of a product. It copies blocks of a into the form that the kernel reads.
class ByteShare {
 public:
  ByteShare(const Run& run, const Layout& layout, const Share& share, uint8_t flip)
      : run_(run),
        layout_(layout),
        share_(share),
        kernel_(byte_kernel_for(run.isa())),
        flip_(flip) {}

  void compute(const uint8_t* a, const int8_t* b, Corrections fix, float* c) {
    const int32_t* const harsh = fix.b_sums + layout_.n;
    const bool widens = kernel_.run_wide != nullptr && has_any(harsh, share_.columns);
    const int64_t group_bytes = byte_group * (widens ? 2 : 1);
    const int64_t room = (sizeof copied_ / std::min(most_rows, share_.rows.size())) - (2 * line);
    const int64_t groups = divide_up(layout_.k(), byte_group);
    const int64_t steps = divide_up(groups, std::min(room / group_bytes, most_groups));
    pitch_ = odd_pitch(divide_up(groups, steps) * group_bytes, line);
    fix.a_sums =
        has_any(fix.b_zeros, share_.columns) ? reinterpret_cast<const int32_t*>(sums_) : nullptr;

    const auto [first, last] = share_.columns;
    for (int64_t top = share_.rows.first; top < share_.rows.last; top += most_rows) {
      const Range rows{top, std::min(top + most_rows, share_.rows.last)};
      const int64_t position = share_.position + (top * layout_.n);
      std::ranges::fill(sums_, -static_cast<uint32_t>(layout_.k() * fix.a_zero));
      for (int64_t step = 0; step < steps; ++step) {
        const Range part = Range{0, groups}.part(step, steps);
        const auto multiply_panels = [&](bool wide) {
          for (int64_t column = first; column < last; column += kernel_.panels.width) {
            const Range columns{column, std::min(column + kernel_.panels.width, last)};
            if (widens && has_any(harsh, columns) != wide) continue;
            const int64_t panel =
                (column * groups) + (part.first * kernel_.panels.padded(columns.size()));
            (wide ? kernel_.run_wide
                  : kernel_.run)({copied_, pitch_, rows.size(), b + (panel * byte_group),
                                  part.size(), columns.size(), c, position + column, column,
                                  layout_.n, step > 0, step + 1 == steps ? &fix : nullptr});
          }
        };
        copy_block(a, rows, part);
        multiply_panels(false);
        if (!widens) continue;
        for (int64_t r = 0; r < rows.size(); ++r)
          kernel_.widen(copied_ + (r * pitch_), part.size());
        multiply_panels(true);
      }
      activate(run_, c + position + first, rows.size(), last - first, layout_.n);
    }
  }

 private:
  static constexpr int64_t most_rows = 48;
  static constexpr int64_t most_groups = 2048;
  static constexpr int64_t line = 64;

  static bool has_any(const int32_t* numbers, Range range) {
    return std::reduce(numbers + range.first, numbers + range.last, 0, std::bit_or<>()) != 0;
  }

  void copy_block(const uint8_t* a, Range rows, Range groups) {
    const Range depth{groups.first * byte_group, std::min(groups.last * byte_group, layout_.k())};
    int64_t offsets[most_rows];
    list_offsets(layout_.rows, rows, offsets, share_.a_offset);
    for (int64_t r = 0; r < rows.size(); ++r)
      std::fill_n(copied_ + (r * pitch_) + (byte_group * (groups.size() - 1)), byte_group, 0);
    for (int64_t at = depth.first; at < depth.last;) {
      const int64_t run = at / layout_.run_length;
      const int64_t count = std::min((run + 1) * layout_.run_length, depth.last) - at;
      int64_t start = 0;
      list_offsets(layout_.runs, {run, run + 1}, &start, at % layout_.run_length);
      for (int64_t r = 0; r < rows.size(); ++r)
        sums_[r] += kernel_.copy(a + offsets[r] + start, count, flip_,
                                 copied_ + (r * pitch_) + (at - depth.first));
      at += count;
    }
  }

  const Run& run_;
  const Layout& layout_;
  const Share& share_;
  ByteKernel kernel_;
  uint8_t flip_;
  int64_t pitch_ = 0;
  uint32_t sums_[most_rows];
  alignas(line) uint8_t copied_[most_rows * (1024 + (2 * line))];
};

struct Shifted {
  static constexpr Isa widest = Isa::baseline;
  int32_t operator()(int32_t x) const { return x + shift; }
  int32_t shift;
};

OPDOCK_PREPARING Value shifted(const Value& x, int32_t shift) {
  return shift == 0 ? x.as(DType::int32) : map<int32_t(int32_t)>(Shifted{shift}, x);
}

/// Whether a value changes along none of its first so many axes.
OPDOCK_PREPARING bool is_steady(const Value& x, int64_t axes) {
  for (int64_t axis = 0; axis < axes; ++axis)
    if (x.dim(axis) > 1 && x.stride(axis) != 0) return false;
  return true;
}

}  // namespace

OPDOCK_PREPARING Value byte_product(const Call& call, Value a, const Value& b, const Shape& batch,
                                    int64_t depth, const Quantisation& quantisation) {
  const int64_t batch_axes = std::ssize(batch);
  const int64_t n = b.dim(-1);
  const ByteKernel kernel = byte_kernel_for(call.isa());
  const Shape b_batch = subshape(b.shape(), 0, batch_axes);
  const int64_t matrices = element_count(b_batch);
  const int32_t b_shift = b.dtype() == DType::uint8 ? -sign_bit : 0;
  const Value signed_b = b_shift != 0 ? shifted(b, b_shift).as(DType::int8) : b;
  const int64_t k = b.size() / matrices / n;
  const Value packed = pack_bytes(call, signed_b.reshape({matrices, k, n}), kernel);
  const Value b_sums = call.allocate(DType::uint32, {matrices, 2, n});
  call.run({packed}, {b_sums}, SurveyColumns{kernel.panels, matrices, n, divide_up(k, byte_group)});

  const Shape inner = subshape(a.shape(), batch_axes);
  if (depth > 0 && a.stride(-1) != 1 && a.dim(-1) != 1) a = a.dense();
  a = a.broadcast(joined(batch, inner));
  const int64_t size = packed.dim(1);
  const Layout layout(call, a,
                      packed.reshape(joined(b_batch, {size})).broadcast(joined(batch, {size})),
                      batch_axes, depth, n, kernel.panels.width);
  const uint8_t flip = a.dtype() != dtype_of<RowByte>() ? sign_bit : 0;
  const bool is_scaled = quantisation.scales.has_value();
  const Value c = call.allocate(is_scaled ? DType::float32 : DType::int32,
                                joined(subshape(a.shape(), 0, a.rank() - depth), {n}));
  layout.launch(
      {packed, b_sums, shifted(quantisation.a_zero, a.dtype() == DType::int8 ? flip : -flip),
       shifted(quantisation.b_zeros, b_shift).broadcast({n}),
       is_scaled ? quantisation.scales->broadcast({n}) : b_sums},
      a, c, size, is_scaled ? OD_TAKES_EPILOGUE : 0, [=](const Run& run) {
        layout.for_each_share(run, [&](const Share& share) {
          ByteShare(run, layout, share, flip)
              .compute(run.in<uint8_t>(5), run.in<int8_t>(0) + share.b_offset,
                       {*run.in<int32_t>(2), run.in<int32_t>(1) + (share.b_offset / size * 2 * n),
                        run.in<int32_t>(3), nullptr, is_scaled ? run.in<float>(4) : nullptr,
                        run.epilogue()},
                       run.out<float>(0));
        });
      });
  return c;
}

}  // namespace detail

OPDOCK_PREPARING std::optional<QuantisedFactors> quantised_factors(const Call& call, const Value& a,
                                                                   const Value& b) {
  if (call.as_written() || a.dtype() != DType::float32 || b.dtype() != DType::float32 ||
      b.rank() < 2)
    return {};
  enum { steps, zero, scale };
  const std::vector<Value> x = a.unmap(OD_DEQUANTISED);
  const std::vector<Value> y = x.size() == 3 ? b.unmap(OD_DEQUANTISED) : x;
  const auto suits = [](const std::vector<Value>& parts, const Value& whole, int64_t steady_axes) {
    return parts.size() == 3 && parts[steps].rank() == whole.rank() &&
           is_byte(parts[steps].dtype()) && detail::is_steady(parts[zero], steady_axes) &&
           detail::is_steady(parts[scale], steady_axes);
  };
  if (!suits(x, a, a.rank()) || !suits(y, b, b.rank() - 1) ||
      b.size() / b.dim(-1) > most_exact_terms)
    return {};
  const auto one = [](const Value& v) { return v.view(0, {}, {}); };
  const auto each_column = [](const Value& v) { return v.view(0, {v.dim(-1)}, {v.stride(-1)}); };
  const auto times = [](float first, float second) { return first * second; };
  return QuantisedFactors{x[steps],
                          y[steps],
                          {one(x[zero]), each_column(y[zero]),
                           map<float(float, float)>(times, one(x[scale]), each_column(y[scale]))}};
}

}  // namespace opdock::gemm
