// Elementwise ops: with checked params, with two inputs and claimed numbers, and as a block kernel.
#include <opdock/plugin.hpp>

using namespace opdock;

struct Bell {
  double centre, width;
  static constexpr int cost = 15;

  void prepare(const Call& /*call*/) const {
    require(width > 0, "width must be positive, but is {}", width);
  }
  template <class T>
  T operator()(T x) const {
    const T z = (x - T(centre)) / T(width);
    return math::exp(-z * z / 2);
  }
};

struct Midpoint {
  template <class T>
  T operator()(T x, T y) const {
    return (x / 2) + (y / 2);
  }
};

struct CheckedLog {
  template <class T>
  void block(Stretch stretch, T* out, const T* x) const {
    int64_t positive = 0;
    for (int64_t i = 0; i < stretch.size; ++i) positive += x[i] > 0;
    require(positive == stretch.size, "every element must be positive");
    for (int64_t i = 0; i < stretch.size; ++i) out[i] = math::log(x[i]);
  }
};

OPDOCK_PLUGIN("formulas", "1.0", ops) {
  ops.map<Bell, Floats>("acme.bell")
      .doc("A Gaussian curve of height 1.")
      .attribute("centre", 0.0)
      .attribute("width", 1.0);

  ops.map<Midpoint, Floats>("acme.midpoint")
      .key(Category::scalar, 1000)
      .key(Category::broadcast, 1000)
      .doc("(x + y)/2, without overflow.");

  ops.map<CheckedLog, Floats>("acme.checked_log").doc("ln(x), or an error unless x > 0.");
}
