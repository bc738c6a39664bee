#include <fmt/format.h>

#include <array>
#include <cfloat>
#include <cmath>
#include <optional>

#include "cli/check/memory.hpp"
#include "cli/check/probe_state.hpp"
#include "cli/check/probes.hpp"

namespace opdock::cli {
namespace {

using Operands = std::vector<Tensor>;

/// Enough for several unrolled vectors and a tail.
constexpr int64_t longest_tested = 300;

/// The kernel failed, as it may on values that it was not given.
struct Refused {};

float by_formula(uint32_t formula, float x, float y, float z) {
  switch (formula) {
    case OD_DIFFERENCE: return x - y;
    case OD_PRODUCT: return x * y;
    case OD_QUOTIENT: return x / y;
    case OD_MAGNITUDE: return std::abs(x);
    case OD_SQUARE_ROOT: return std::sqrt(x);
    default: return (x - y) * z;
  }
}

/// Tests of one kernel on one stretch of its inputs.
class MapTest {
 public:
  MapTest(const od_map& map, Operands inputs, DType dtype, int64_t first, int64_t n, od_run run)
      : map_(map), inputs_(std::move(inputs)), dtype_(dtype), first_(first), n_(n), run_(run) {
    run_.fail = [](od_run*, const char*, const od_detail*, int32_t) { return int{OD_FAILED}; };
  }

  void run_all() {
    for (const auto test : {&MapTest::pieces, &MapTest::aliasing, &MapTest::uniform,
                            &MapTest::affine, &MapTest::sum, &MapTest::clamp, &MapTest::formula}) {
      try {
        (this->*test)();
      } catch (const Refused&) {
        continue;
      }
    }
  }

 private:
  void pieces() {
    const Tensor whole = compute(inputs_);
    expect(same_bits(whole, compute(inputs_, {.poison = poisons[1]})),
           "leaves part of its output unwritten, or gives another result each time");
    for (const int64_t piece : {1, 13, 48})
      expect(piece >= n_ || same_bits(whole, compute(inputs_, {.piece = piece})),
             "gives other results in pieces of {} elements than in one of {}", piece, n_);
  }

  void aliasing() {
    for (size_t k = 0; k < inputs_.size(); ++k)
      expect(inputs_[k].dtype() != dtype_ ||
                 same_bits(compute(inputs_), compute(inputs_, {.overwritten = k})),
             "gives other results when its output is its input {}", k);
  }

  void uniform() {
    if (map_.map_uniform == nullptr || inputs_.empty()) return;
    const Operands alike = with(inputs_.size() - 1, inputs_.back().slice(0, 0, 1));
    expect(same_bits(compute(alike), compute(alike, {.uniform = true})),
           "gives other results through map_uniform than through map");
  }

  void affine() {
    for (const size_t k : {0, 1}) {
      if (!declares(k == 0 ? OD_AFFINE : OD_AFFINE_SECOND, k + 1)) continue;
      const auto at_0 = at(k, 0);
      const auto at_1 = at(k, 1);
      for (const double x : {-40.0, -0.75, 0.25, 3.0, 100.0}) {
        const auto got = at(k, x);
        for (int64_t i = 0; i < n_; ++i) {
          const double line = at_0[i] + (x * (at_1[i] - at_0[i]));
          const double size =
              std::abs(at_0[i]) + std::abs(at_1[i]) + FLT_MIN;  // Subnormals are coarse.
          const double slack = 1e-5 * (1 + std::abs(x)) * size;
          expect(!std::isfinite(line) || std::abs(got[i] - line) <= slack,
                 "is declared affine in input {}, but gives {} at 0, {} at 1 and {} at {}", k,
                 at_0[i], at_1[i], got[i], x);
        }
      }
    }
  }

  void sum() {
    if (!declares(OD_SUM, 2)) return;
    auto wanted = inputs_[1].to_vector<double>();
    for (double& value : wanted) value += 3;
    expect(same_bits(compute(with(0, Tensor::scalar(3))), Tensor::of(wanted).astype(dtype_)),
           "is declared a sum, but does not give x + y");
  }

  void clamp() {
    if (!declares(OD_CLAMP, 1)) return;
    const auto low = at(0, -INFINITY);
    const auto high = at(0, INFINITY);
    for (const double x : {-40.0, -0.75, 0.0, 0.25, 3.0, 100.0, double{NAN}}) {
      const auto got = at(0, x);
      for (int64_t i = 0; i < n_; ++i) {
        const double wanted = x < low[i] ? low[i] : x > high[i] ? high[i] : x;
        expect(std::isnan(low[i]) || std::isnan(high[i]) ||
                   (std::isnan(x) ? std::isnan(got[i]) : got[i] == wanted),
               "is declared a clamp, to [{}, {}], but gives {} at {}", low[i], high[i], got[i], x);
      }
    }
  }

  void formula() {
    const uint32_t declared = map_.kernel.flags & OD_FORMULA;
    if (declared == 0 || dtype_ != DType::float32) return;
    std::array<std::vector<float>, 3> in;
    for (size_t k = 0; k < in.size(); ++k)
      in[k] = k < inputs_.size() ? inputs_[k].to_vector<float>() : std::vector<float>(n_);
    std::vector<float> wanted(n_);
    for (int64_t i = 0; i < n_; ++i) wanted[i] = by_formula(declared, in[0][i], in[1][i], in[2][i]);
    expect(same_bits(compute(inputs_), Tensor::of(wanted)),
           "does not give the bits of the formula that it declares");
  }

  /// Algebra is only ever relied on for floats.
  bool declares(uint32_t flag, size_t inputs_needed) const {
    return (map_.kernel.flags & flag) != 0 && is_float(dtype_) && size_of(dtype_) >= 4 &&
           inputs_.size() >= inputs_needed && inputs_[inputs_needed - 1].dtype() == dtype_;
  }

  Operands with(size_t k, const Tensor& value) const {
    Operands changed = inputs_;
    changed[k] = value.astype(inputs_[k].dtype()).broadcast({n_});
    return changed;
  }

  std::vector<double> at(size_t k, double x) {
    return compute(with(k, Tensor::scalar(x))).to_vector<double>();
  }

  struct Way {
    int64_t piece = longest_tested;
    uint8_t poison = poisons[0];
    std::optional<size_t> overwritten{};
    bool uniform = false;
  };

  Tensor compute(const Operands& operands) { return compute(operands, Way{}); }

  Tensor compute(const Operands& operands, const Way& way) {
    const Guarded out(dtype_, {n_}, way.poison);
    Operands copies;
    for (const Tensor& operand : operands) {
      const bool in_place = way.overwritten == copies.size();
      copies.push_back(in_place ? out.tensor() : Guarded(operand.dtype(), {n_}, 0).tensor());
      copies.back().copy_from(operand);
    }
    for (int64_t done = 0; done < n_; done += way.piece) {
      const auto from = [&](const Tensor& tensor) {
        return static_cast<std::byte*>(tensor.data()) + (done * size_of(tensor.dtype()));
      };
      const void* in[OD_MAX_OPERANDS];
      std::ranges::transform(copies, in, from);
      const od_map_function function = way.uniform ? map_.map_uniform : map_.map;
      if (function(map_.kernel.state, in, from(out.tensor()), first_ + done,
                   std::min(way.piece, n_ - done), &run_) != OD_OK)
        throw Refused{};
    }
    expect(out.intact(), "writes outside its output");
    for (size_t k = 0; k < copies.size(); ++k)
      expect(way.overwritten == k || same_bits(copies[k], operands[k]), "changes its input {}", k);
    return out.tensor();
  }

  static void expect(bool condition, const char* message, const auto&... values) {
    if (!condition)
      throw Fault{"an elementwise kernel " + fmt::format(fmt::runtime(message), values...)};
  }

  const od_map& map_;
  Operands inputs_;
  DType dtype_;
  int64_t first_, n_;
  od_run run_;
};

struct MapProbe : ProbeState<od_map> {
  std::vector<DType> input_types;
  DType dtype;
};

int run_probe(const void* state, const void* const* in, void* out, int64_t first, int64_t n,
              od_run* run) {
  const auto& self = *static_cast<const MapProbe*>(state);
  return self.reporting(run, [&] {
    const int64_t tested = std::min(n, longest_tested);
    Operands inputs;
    for (const DType dtype : self.input_types)
      inputs.push_back(Tensor::borrow(in[inputs.size()], dtype, {tested}));
    if (tested > 0) MapTest(self.inner, inputs, self.dtype, first, tested, *run).run_all();
    return self.inner.map(self.inner.kernel.state, in, out, first, n, run);
  });
}

}  // namespace

od_map probe(const od_map& map, od_values inputs, int32_t dtype, std::string& fault) {
  auto* state = new MapProbe{{map, fault}, {}, DType{dtype}};
  for (int64_t k = 0; k < inputs.count; ++k)
    state->input_types.push_back(DType{inputs.data[k]->dtype});
  return {sizeof(od_map), MapProbe::header(state), run_probe, nullptr};
}

}  // namespace opdock::cli
