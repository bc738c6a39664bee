// Programs that were built from the frozen headers of each release, or linked to its libraries.
#include <dlfcn.h>

#include <sstream>

#include "support/support.hpp"

using namespace opdock::test;

namespace {

std::string output_of_host(const std::string& release) {
  const Finished done =
      run_program({programs_path() / ("test_host_" + release), data_path("registry/abs.fb")});
  BOOST_TEST(done.status == 0, done.err);
  return done.out;
}

}  // namespace

BOOST_AUTO_TEST_SUITE(releases)

BOOST_AUTO_TEST_CASE(a_program_of_1_0_runs) {
  BOOST_TEST(output_of_host("1_0") ==
             "2 10 \n1 11 \n2 10 \n1 2 3 4 5 6 7 8 \n1 2 3 4 5 6 7 8 \ndone\n");
}

BOOST_AUTO_TEST_CASE(a_program_of_1_1_runs) {
  BOOST_TEST(output_of_host("1_1") ==
             "-2 3 \nalpha 1\n30 174 \nx0 1\n1 2 3 4 5 6 7 8 \nstopped\n10 26 \n");
}

BOOST_AUTO_TEST_CASE(every_released_symbol_is_still_exported) {
  // The C library's handle leads to the core's symbols too.
  void* const library = dlopen(build_path("lib/libopdock_c.so.1").c_str(), RTLD_LAZY);
  BOOST_REQUIRE(library != nullptr);
  for (const std::string release : {"1_0", "1_1"}) {
    std::istringstream symbols(read_file(data_path("../abi_" + release + "/symbols.txt")));
    int count = 0;
    for (std::string symbol; symbols >> symbol; ++count)
      BOOST_TEST(dlsym(library, symbol.c_str()) != nullptr, symbol << " is missing");
    BOOST_TEST(count > 50);
  }
}

BOOST_AUTO_TEST_SUITE_END()
