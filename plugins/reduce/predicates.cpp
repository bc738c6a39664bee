// Counts of the elements that pass a test, and whether any or all do.
#include "common/reductions/matching.hpp"
#include "reduce.hpp"

namespace opdock::reductions {
namespace {

struct Count {
  /// A block's count fits in 16 bits, of which a vector holds four times as many.
  struct InBlock {
    template <class>
    uint16_t identity() const {
      return 0;
    }
    uint16_t step(uint16_t count, bool x) const { return count + x; }
    uint16_t merge(uint16_t a, uint16_t b) const { return a + b; }
  };

  template <class>
  int64_t identity() const {
    return 0;
  }
  void block(const auto& block) const {
    const auto counts = block.reduce(InBlock{});
    block.set([&](int64_t lane) { return int64_t{counts[lane]}; });
  }
  int64_t merge(int64_t a, int64_t b) const { return a + b; }
};

/// Whether some element is true; with Negated, whether none is false.
template <bool Negated>
struct Some {
  template <class>
  uint8_t identity() const {
    return 0;
  }
  uint8_t step(uint8_t found, bool x) const { return found | (uint8_t{x} ^ uint8_t{Negated}); }
  uint8_t merge(uint8_t a, uint8_t b) const { return a | b; }
  bool finish(uint8_t found, int64_t /*count*/) const { return (found != 0) != Negated; }
};

using Any = Some<false>;
using All = Some<true>;

Value nonzero(const Value& x) { return x.as(DType::boolean); }

/// A test of sign or finiteness, which integers keep when they become float32.
template <class Test>
auto where(Test /*test*/) {
  return +[](const Value& x) {
    return map<Floats>(Test{}, is_float(x.dtype()) ? x : x.as(DType::float32));
  };
}

}  // namespace

void add_predicates(Ops& ops) {
  using enum Category;
  ops.op("count_nonzero", {reduce_long, 0}, testing<Count>(nonzero))
      .doc("The number of elements that are not 0.");
  ops.op("count_zero", {reduce_long, 1}, testing<Count>(where([](auto x) { return x == 0; })))
      .doc("The number of elements that are 0.");
  with_attributes(ops.op("count_matches", {reduce_long, 2}, testing<Count>(meets_condition)),
                  elementwise::Condition::attributes)
      .doc("The number of elements that meet condition `mode` against `compare`.");

  const auto row = [&](int64_t number, const char* name, const char* doc, auto make) {
    ops.op(name, {reduce_bool, number}, make).doc(doc);
  };
  row(0, "any", "Whether some x is not 0.", testing<Any>(nonzero));
  row(1, "all", "Whether no x is 0.", testing<All>(nonzero));
  row(2, "all_finite", "Whether every x is finite.",
      testing<All>(where([](auto x) { return std::isfinite(x); })));
  row(3, "any_inf_or_nan", "Whether some x is NaN or infinite.",
      testing<Any>(where([](auto x) { return !std::isfinite(x); })));
  row(4, "any_nan", "Whether some x is NaN.",
      testing<Any>(where([](auto x) { return std::isnan(x); })));
  row(5, "any_inf", "Whether some x is infinite.",
      testing<Any>(where([](auto x) { return std::isinf(x); })));
  row(6, "any_positive", "Whether some x > 0.", testing<Any>(where([](auto x) { return x > 0; })));
  row(7, "any_negative", "Whether some x < 0.", testing<Any>(where([](auto x) { return x < 0; })));
}

}  // namespace opdock::reductions
