// Ops that each break the contract in one way, beside a few that keep it.
#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <opdock/plugin.hpp>
#include <thread>

using namespace opdock;

namespace {

using Float = Types<float>;

struct SkipsTail {
  void block(Stretch stretch, float* out, const float* x) const {
    for (int64_t i = 0; i < stretch.size; ++i)
      if (stretch.size < 16 || i < stretch.size / 16 * 16) out[i] = x[i];
  }
};

struct OtherTail {
  void block(Stretch stretch, float* out, const float* x) const {
    for (int64_t i = 0; i < stretch.size; ++i) out[i] = i < stretch.size / 16 * 16 ? -x[i] : x[i];
  }
};

struct WritesOneMore {
  void block(Stretch stretch, float* out, const float* x) const {
    for (int64_t i = 0; i <= stretch.size; ++i) out[i] = x[0];
  }
};

struct RereadsInput {
  void block(Stretch stretch, float* out, const float* x) const {
    for (int64_t i = 0; i < stretch.size; ++i) out[i] = 1;
    for (int64_t i = 0; i < stretch.size; ++i) out[i] += x[i];
  }
};

template <Algebra Claimed>
struct Squares {
  static constexpr Algebra algebra = Claimed;
  float operator()(float x) const { return x * x; }
};

struct Subtracts {
  static constexpr Algebra algebra = Algebra::sum;
  float operator()(float x, float y) const { return x - y; }
};

using Body = void (*)(const Run& run, const float* x, float* y, float* scratch, int64_t n);

/// An op that copies its input, and then does what `body` does.
OpSpec& add_task(Ops& ops, const char* name, Body body, uint32_t flags = 0) {
  return ops.op(name, [=](const Call& call) {
    const Value x = call.input(0);
    const Value y = call.allocate(DType::float32, x.shape());
    const int64_t n = x.size();
    call.run(
        {x}, {y, call.allocate(DType::float32, x.shape())},
        [=](const Run& run, const float* in, float* out, float* scratch) {
          std::copy_n(in, n, out);
          body(run, in, out, scratch, n);
        },
        flags);
    return y;
  });
}

// NOLINTNEXTLINE(bugprone-macro-parentheses): it holds statements.
#define BODY(statements)                                                                          \
  []([[maybe_unused]] const Run& run, [[maybe_unused]] const float* x, [[maybe_unused]] float* y, \
     [[maybe_unused]] float* scratch, [[maybe_unused]] int64_t n) { statements; }

void add_tasks(Ops& ops) {
  add_task(ops, "sound_task", BODY(std::fill_n(scratch, n, 1.0F)));
  add_task(ops, "crashes", BODY(std::raise(SIGBUS)));
  add_task(ops, "exits", BODY(std::_Exit(0)));
  add_task(ops, "hangs", BODY(std::this_thread::sleep_for(std::chrono::hours(1))));
  add_task(ops, "overruns_output", BODY(y[n] = 1));
  add_task(ops, "underruns_scratch", BODY(scratch[-1] = 1));
  add_task(ops, "reads_past_input", BODY(scratch[0] = x[n]));
  add_task(ops, "reads_unset_scratch", BODY(y[0] += scratch[0]));
  add_task(ops, "changes_input", BODY(const_cast<float*>(x)[0] = -5));
  add_task(ops, "depends_on_threads",
           BODY(run.parallel_for(n, 1, [&](int64_t begin, int64_t) { y[begin] = -5; })));
  add_task(ops, "depends_on_isa", BODY(y[0] = static_cast<float>(run.isa())));
  add_task(ops, "ignores_epilogue", BODY(), OD_TAKES_EPILOGUE);
  add_task(ops, "pins_itself", BODY(thread_local std::vector<float> kept; kept.assign(x, x + n)));
  add_task(ops, "garbled_sample", BODY()).sample("float32(3)");
  add_task(ops, "wrong_sample", BODY()).sample("--iargs=1");
}

/// It takes its first row for the first of all.
Value mix_rows(const Call& call) {
  const Value y = call.allocate(DType::float32, {call.input(0).size()});
  call.run_rows({call.input(0).reshape(y.shape())}, {y},
                [](const Run& run, const float* in, float* out) {
                  for (int64_t i = 0; i < run.row_count(); ++i) out[i] = in[i] - in[0];
                });
  return y;
}

Value ignore_strides(const Call& call) {
  const Value x = call.input(0).as(DType::float32);
  const Value y = call.allocate(DType::float32, x.shape());
  const int64_t n = x.size() > 0 && x.stride(-1) > 0 ? x.size() : 0;
  y.assign(x);
  call.run({x.strided()}, {y},
           [=](const Run&, const float* in, float* out) { std::copy_n(in, n, out); });
  return y;
}

}  // namespace

OPDOCK_PLUGIN("faulty", "1.0", ops) {
  ops.map<Squares<Algebra::none>, Float>("sound_map");
  ops.map<SkipsTail, Float>("skips_tail");
  ops.map<OtherTail, Float>("other_tail");
  ops.map<WritesOneMore, Float>("writes_one_more");
  ops.map<RereadsInput, Float>("rereads_input");
  ops.map<Squares<Algebra::affine>, Float>("not_affine");
  ops.map<Squares<Algebra::clamp>, Float>("not_a_clamp");
  ops.map<Subtracts, Float>("not_a_sum");
  ops.map<Squares<Algebra::magnitude>, Float>("not_its_formula");
  ops.op("mixes_rows", mix_rows);
  add_tasks(ops);
  ops.op("ignores_strides", ignore_strides);
  ops.op("aborts_if_empty", [](const Call& call) {
    if (call.input(0).size() == 0) std::abort();
    return call.input(0);
  });
  ops.op("aborts_on_int16", [](const Call& call) {
    if (call.input(0).dtype() == DType::int16) std::abort();
    return call.input(0);
  });
  const auto negate = [](const Call& call) { return call.invoke("neg", call.inputs()); };
  ops.op("undeclared_callee", negate);
  ops.op("missing_callee", negate).uses("neg", "absent");
  ops.op("needs_a_sample", [](const Call& call) { return call.constant(call.iarg(0)); });
  ops.op("always_declines", {Category::transform_strict, 29}, [](const Call&) { decline(); })
      .overrides();
  // It has no sample, but takes that of the op beneath.
  ops.op("permute", [](const Call& call) { return call.input(0).permute(call.iargs()); })
      .overrides();
  ops.op("unruly_text", [](const Call& call) { return call.input(0); })
      .doc("\"a\\b\" | <größe> \xFF\t");
}
