#include "base/cpu_count.hpp"

#include <sched.h>

#include <algorithm>
#include <climits>
#include <cmath>
#include <fstream>
#include <sstream>

namespace opdock::detail {
namespace {

namespace fs = std::filesystem;

bool lists_cpu(const std::string& controllers) {
  return ("," + controllers + ",").find(",cpu,") != std::string::npos;
}

/// The process's cgroup in the unified hierarchy of version 2, or in version 1's for the CPU.
fs::path own_cgroup(const fs::path& process, bool unified) {
  std::ifstream lines(process / "cgroup");
  std::string number;
  std::string controllers;
  std::string path;
  while (getline(lines, number, ':') && getline(lines, controllers, ':') && getline(lines, path))
    if (unified ? controllers.empty() : lists_cpu(controllers)) return path;
  return {};
}

int quota_in(const fs::path& cgroup, bool unified) {
  double quota = 0;  // With no limit, the files say "max" or -1.
  double period = 0;
  if (unified) {
    std::ifstream(cgroup / "cpu.max") >> quota >> period;
  } else {
    std::ifstream(cgroup / "cpu.cfs_quota_us") >> quota;
    std::ifstream(cgroup / "cpu.cfs_period_us") >> period;
  }
  if (quota <= 0 || period <= 0) return INT_MAX;
  return static_cast<int>(std::min<double>(std::ceil(quota / period), INT_MAX));
}

}  // namespace

int cpu_quota(const fs::path& process) {
  int tightest = INT_MAX;
  std::ifstream mounts(process / "mountinfo");
  // A line is: ID PARENT DEVICE ROOT MOUNT_POINT OPTIONS... - TYPE SOURCE CONTROLLERS
  for (std::string line; getline(mounts, line);) {
    const size_t dash = line.find(" - cgroup");
    if (dash == std::string::npos) continue;
    std::string skipped;
    std::string root;
    std::string mount_point;
    std::string type;
    std::string controllers;
    std::istringstream(line) >> skipped >> skipped >> skipped >> root >> mount_point;
    std::istringstream(line.substr(dash)) >> skipped >> type >> skipped >> controllers;
    const bool unified = type == "cgroup2";
    if (!unified && !lists_cpu(controllers)) continue;

    fs::path cgroup = mount_point;
    tightest = std::min(tightest, quota_in(cgroup, unified));
    for (const fs::path& child : own_cgroup(process, unified).lexically_relative(root))
      tightest = std::min(tightest, quota_in(cgroup /= child, unified));
  }
  return tightest;
}

int usable_cpus() {
  cpu_set_t mask[8192 / CPU_SETSIZE]{};  // The kernel refuses a mask smaller than its own.
  sched_getaffinity(0, sizeof mask, mask);
  return std::clamp(CPU_COUNT_S(sizeof mask, mask), 1, cpu_quota("/proc/self"));
}

}  // namespace opdock::detail
