// Kernels that stand in for a plugin's own, and test them on the data that reaches them. A probe
// owns the kernel's state. It reports a Fault by setting `fault` and failing the run.
#pragma once

#include <opdock/abi.h>

#include <string>

namespace opdock::cli {

/// Tests bounds, pieces of other lengths, aliasing, `map_uniform` and the declared algebra.
od_map probe(const od_map& map, od_values inputs, int32_t dtype, std::string& fault);

/// Makes even the smallest `parallel_for` use every thread, and tests a declared epilogue and
/// `run_rows`.
od_task probe(const od_task& task, od_values reads, od_values writes, std::string& fault);

}  // namespace opdock::cli
