// Slips that must stop the build. steps.sh defines each macro in turn, and wants one short error
// that holds the text of the comment beside it. With none defined, the file compiles.
#include <opdock/plugin.hpp>

using namespace opdock;

struct Sum {
  template <class T>
  T identity() const {
    return 0;
  }
  auto step(auto total, auto x) const { return total + x; }
  auto merge(auto a, auto b) const { return a + b; }
};

struct Map {
#if defined(CALL_NOT_CONST)  // mark the functor's operator() or block const
  auto operator()(auto x) { return x; }
#elif defined(BLOCK_NOT_CONST)   // mark the functor's operator() or block const
  template <class T>
  void block(Stretch, T*, const T*) {}
#elif defined(CANNOT_BE_CALLED)  // give the functor `T operator()(T x...) const`
  float operator()(const char*) const { return 0; }
#else
  auto operator()(auto x) const { return x; }
#endif
};

struct Fold : Sum {
#if defined(FINISH_NOT_CONST)  // finish(A total, int64_t count) const
  auto finish(auto total, int64_t count) { return total / count; }
#elif defined(FINISH_TAKES_MORE)   // finish(A total, int64_t count) const
  auto finish(auto total, int64_t count, int more) const { return total / count + more; }
#elif defined(STEP_NOT_CONST)      // step(A total, T x...) const
  auto step(auto total, auto x) { return total + x; }
#elif defined(MERGE_NOT_CONST)     // merge(A a, A b) const
  auto merge(auto a, auto b) { return a + b; }
#elif defined(IDENTITY_NOT_CONST)  // identity() const
  template <class T>
  T identity();
#elif defined(BEFORE_NOT_CONST)    // before const
  Value before(const Value& x) { return x; }
#endif
};

struct Random {
#if defined(DRAW_NOT_CONST)  // (Draw<T> draw, T x...) const
  auto operator()(auto draw) { return draw.uniform(); }
#else
  auto operator()(auto draw) const { return draw.uniform(); }
#endif
};

OPDOCK_PLUGIN("slips", "1.0", ops) {
  ops.map<Map, Floats>("map");
  ops.fold<Fold, Floats>("fold");
  ops.random<Random>("random");
  ops.op("op", [](const Call& call) {
#if defined(MUTABLE_LAMBDA)  // no lambda mutable
    return map<Floats>([n = 0](auto x) mutable { return x + ++n; }, call.input(0));
#elif defined(MUTABLE_KERNEL)      // no mutable
    call.run({}, {}, [n = 0](const Run&) mutable { ++n; });
#elif defined(KERNEL_WITHOUT_RUN)  // (const Run& run,
    call.run({}, {}, [](const float*, float*) {});
#endif
    return call.input(0);
  });
}
