// Supplies the node of model.onnx that opdock lacks: QuickGelu, of the domain com.microsoft.
#include <opdock/plugin.hpp>

struct QuickGelu {
  double alpha;
  template <class T>
  T operator()(T x) const {
    return x * opdock::math::sigmoid(T(alpha) * x);
  }
};

OPDOCK_PLUGIN("contrib", "1.0", ops) {
  ops.map<QuickGelu, opdock::Floats>("com.microsoft.QuickGelu").attribute("alpha", 1.702);
}
