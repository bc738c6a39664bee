// A plugin that does what makes C++ libraries hard to unload.
#include <memory>
#include <opdock/plugin.hpp>
#include <stdexcept>
#include <string>

/// g++ gives the static of a visible inline function a unique symbol, as it does those in
/// make_shared and to_string. Exported, they would pin the library and be shared by its copies.
OD_EXPORT inline int next_count() {
  static int count = 0;
  return std::stoi(*std::make_shared<std::string>(std::to_string(++count)));
}

namespace {

/// Its code goes when the library does, so it must not reach the host.
struct OwnException : std::exception {
  const char* what() const noexcept override { return "an exception of its own"; }
};

}  // namespace

OPDOCK_PLUGIN("sticky", "1.0", ops) {
  using opdock::Call;
  ops.op("count", [](const Call& call) { return call.constant(next_count()); });
  ops.op("use_thread_local", [](const Call& call) {
    thread_local const std::string text(100, 'x');
    return call.constant(text.size());
  });
  ops.op("throw_preparing", [](const Call&) { throw OwnException(); });
  ops.map<opdock::Types<float>>("throw_running", [](float x) {
    if (x < 0) throw OwnException();
    return x;
  });
}
