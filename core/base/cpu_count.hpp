// How many CPUs the process may keep busy.
#pragma once

#include <filesystem>

namespace opdock::detail {

/// The CPUs in the calling thread's affinity mask, or the cgroup's quota if that is less.
int usable_cpus();

/// The tightest CPU quota of the process's cgroups and their ancestors, rounded up; INT_MAX if
/// there is none. `process` is its folder in /proc.
int cpu_quota(const std::filesystem::path& process);

}  // namespace opdock::detail
