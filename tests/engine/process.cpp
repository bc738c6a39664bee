// The library in a whole process: its start, its end, its limits and its CPU.
#include <climits>
#include <thread>

#include "base/cpu_count.hpp"
#include "support/support.hpp"

using namespace opdock;
using namespace opdock::test;
namespace fs = std::filesystem;

namespace {

/// Runs host.cpp from a line of shell that ends with `prefix`.
Finished start_host(const std::string& prefix, const std::string& job) {
  return run_program(
      {"bash", "-c",
       "unset OPDOCK_THREADS OMP_NUM_THREADS OPDOCK_ISA; " + prefix + " \"$0\" " + job,
       programs_path() / "test_host"});
}

/// What it prints.
std::string host(const std::string& prefix, const std::string& job) {
  const Finished done = start_host(prefix, job);
  BOOST_TEST(done.status == 0, done.err);
  return done.out;
}

const char* const both_sums = "8388608\nat exit 8388608\n";

/// Stands in for /proc/self and the cgroup file systems.
struct Cgroups : TempDir {
  int quota(const std::string& mount, const std::string& membership) const {
    write_file(*this / "mountinfo",
               "21 1 0:5 / /dev rw - devtmpfs udev rw\n30 25 0:26 " + mount + "\n");
    write_file(*this / "cgroup", membership);
    return detail::cpu_quota(path());
  }

  void put(const fs::path& file, std::string_view text) const {
    fs::create_directories((*this / file).parent_path());
    write_file(*this / file, text);
  }
};

}  // namespace

BOOST_AUTO_TEST_SUITE(process)

BOOST_AUTO_TEST_CASE(the_default_count_heeds_the_variables_and_the_affinity_mask) {
  BOOST_TEST(host("OMP_NUM_THREADS=5,2", "threads") == "5\n");
  BOOST_TEST(host("OMP_NUM_THREADS=5 OPDOCK_THREADS=7", "threads") == "7\n");
  const std::string one_cpu = " taskset -c " + std::to_string(sched_getcpu());
  BOOST_TEST(host(one_cpu, "threads") == "1\n");
  BOOST_TEST(host("OMP_NUM_THREADS=many" + one_cpu, "threads") == "1\n");
}

BOOST_FIXTURE_TEST_CASE(the_tightest_quota_of_cgroups_2_counts, Cgroups) {
  const std::string mount = "/ " + (path() / "fs").native() + " rw shared:4 - cgroup2 cgroup2 rw";
  put("fs/pod/app/cpu.max", "max 100000\n");
  BOOST_TEST(quota(mount, "0::/pod/app\n") == INT_MAX);
  put("fs/pod/app/cpu.max", "350000 100000\n");
  BOOST_TEST(quota(mount, "0::/pod/app\n") == 4);
  put("fs/pod/cpu.max", "100000 50000\n");
  BOOST_TEST(quota(mount, "0::/pod/app\n") == 2);
  BOOST_TEST(quota(mount, "0::/other\n") == INT_MAX);
}

BOOST_FIXTURE_TEST_CASE(a_container_sees_the_quota_of_cgroups_1_at_its_root, Cgroups) {
  const std::string mount =
      "/docker/abc " + (path() / "fs").native() + " rw - cgroup cgroup rw,cpu,cpuacct";
  const std::string membership = "5:cpuset:/\n4:cpu,cpuacct:/docker/abc\n";
  put("fs/cpu.cfs_period_us", "100000\n");
  put("fs/cpu.cfs_quota_us", "-1\n");
  BOOST_TEST(quota(mount, membership) == INT_MAX);
  put("fs/cpu.cfs_quota_us", "50000\n");
  BOOST_TEST(quota(mount, membership) == 1);
}

BOOST_AUTO_TEST_CASE(a_static_destructor_may_run_ops) {
  BOOST_TEST(host("OPDOCK_THREADS=2", "sum") == both_sums);
  BOOST_TEST(host("OPDOCK_THREADS=2", "own_pool") == both_sums);
}

// Sanitizers need far more address space, and do not run under qemu.
#ifndef OPDOCK_SANITIZED
BOOST_AUTO_TEST_CASE(threads_that_cannot_start_are_done_without) {
  BOOST_TEST(host("ulimit -s 8192 -v 400000; OPDOCK_THREADS=200", "sum") == both_sums);
  BOOST_TEST(host("ulimit -s 500000 -v 400000; OPDOCK_THREADS=200", "sum") == both_sums);
}

#ifdef __x86_64__
BOOST_AUTO_TEST_CASE(a_cpu_that_lacks_any_feature_of_a_level_gets_the_baseline) {
  BOOST_TEST(host("qemu-x86_64 -cpu Haswell", "isa") == "avx2\n");
  // glibc's own AVX2 routines use BMI1 without asking.
  const std::string qemu = "GLIBC_TUNABLES=glibc.cpu.hwcaps=-AVX2 qemu-x86_64 -cpu Haswell,-";
  const auto check_without = [&](const char* feature) {
    BOOST_TEST(host(qemu + feature, "isa") == "baseline\n", "without " << feature);
  };
  for (const char* feature : {"f16c", "bmi1", "bmi2", "fma", "avx2"}) check_without(feature);
  // Some toolchains mark every program as needing these two, and the loader then refuses it.
  const bool is_refused = contains(start_host(qemu + "popcnt", "isa").err, "ISA level is lower");
  BOOST_WARN_MESSAGE(!is_refused, "no program starts without POPCNT and SSE4.2");
  if (!is_refused)
    for (const char* feature : {"popcnt", "sse4.2"}) check_without(feature);
}
#endif
#endif

BOOST_AUTO_TEST_SUITE_END()
