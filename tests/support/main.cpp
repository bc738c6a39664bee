// The entry point of every suite, and the settings that tests vary.
#include <opdock/runtime.hpp>

#include "support/support.hpp"

namespace opdock::test {
namespace {

/// Puts a setting back when it goes out of scope.
template <class T>
struct Restore {
  void (*set)(T);
  T value;
  ~Restore() { set(value); }
};

}  // namespace

bool add_suite(const char* suite, std::vector<std::string> (*names)(),
               void (*body)(const std::string& name)) noexcept {
  auto* cases = BOOST_TEST_SUITE(suite);
  for (const std::string& name : names())
    cases->add(BOOST_TEST_CASE_NAME([=] { body(name); }, name));
  boost::unit_test::framework::master_test_suite().add(cases);
  return true;
}

void for_each_isa(const std::function<void()>& body) {
  const Restore<Isa> widest{set_isa, isa()};
  for (const Isa level : {Isa::baseline, Isa::avx2, Isa::avx512}) {
    if (level > widest.value) break;
    set_isa(level);
    BOOST_TEST_CONTEXT("with " << name(level)) { body(); }
  }
}

void for_each_thread_count(const std::function<void()>& body) {
  const Restore<int> previous{set_threads, threads()};
  for (const int count : {1, 2, 3}) {
    set_threads(count);
    BOOST_TEST_CONTEXT("on " << count << " threads") { body(); }
  }
}

}  // namespace opdock::test

int main(int argc, char** argv) {
  return boost::unit_test::unit_test_main([] { return true; }, argc, argv);
}
