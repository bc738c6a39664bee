// Built twice, with other values of ADDEND and none of the flags that hide symbols.
#include <opdock/plugin.hpp>

#ifndef ADDEND
#define ADDEND 1
#endif

struct Op {
  float operator()(float x) const { return x + ADDEND; }
  template <class T>
  T identity() const {
    return 0;
  }
  float step(float total, float x) const { return total + (*this)(x); }
  float merge(float a, float b) const { return a + b; }
};

OPDOCK_PLUGIN("twin", "1.0", ops) {
  ops.map<Op, opdock::Types<float>>("adder");
  ops.fold<Op, opdock::Types<float>>("total");
}
