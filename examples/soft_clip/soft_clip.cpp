#include <opdock/plugin.hpp>

struct SoftClip {
  double limit;
  template <class T> T operator()(T x) const { return x / (1 + (x < 0 ? -x : x) / T(limit)); }
};

OPDOCK_PLUGIN("acme", "1.0", ops) {
  ops.map<SoftClip, opdock::Floats>("acme.soft_clip").attribute("limit", 1.0);
}
