#pragma once

#include <chrono>
#include <cstddef>
#include <filesystem>
#include <iosfwd>
#include <limits>
#include <memory>
#include <opdock/graph_description.hpp>
#include <opdock/io.hpp>
#include <opdock/registry.hpp>
#include <optional>
#include <span>
#include <stop_token>
#include <string>
#include <vector>

namespace opdock {

namespace detail {
class Session;

/// The `RunOptions::deadline` for a timeout that starts now. A negative one has passed.
OPDOCK_API std::chrono::steady_clock::time_point deadline_after(double seconds);
}  // namespace detail

/// The time that one step of a run took. Rewrites merge nodes, so a step can cover several.
struct StepTime {
  std::string nodes;  ///< Their names, joined by " + ".
  std::string ops;    ///< Their ops' names, likewise.
  double seconds = 0;
};

/// How to run a graph.
struct OPDOCK_DETAIL_EDITION RunOptions {
  /// The variables wanted. None: the graph's own outputs.
  std::vector<std::string> outputs{};
  /// False runs node by node as saved, with no rewrite, and convolves directly.
  bool fuse = true;
  /// The most bytes that the run's tensors may take, beyond its inputs and the weights as saved.
  /// What is computed from weights, such as their packed copies, counts.
  int64_t max_bytes = std::numeric_limits<int64_t>::max();
  /// The most loop iterations, over all loops.
  int64_t max_iterations = std::numeric_limits<int64_t>::max();
  /// Makes random nodes repeatable.
  std::optional<uint64_t> seed{};
  /// If set, gets an entry for each step that runs.
  std::vector<StepTime>* profile = nullptr;
  /// The most threads that the run uses. 0: `opdock::threads()`.
  int threads = 0;
  /// Once a stop is requested or the deadline has passed, the run finishes its current step and
  /// throws Stopped. The graph stays usable. The tensors given to `run_into` may be partly written.
  std::stop_token stop{};
  std::optional<std::chrono::steady_clock::time_point> deadline{};
};

/// A placeholder of a graph.
struct GraphInput {
  std::string name;
  DType dtype = DType::float32;
  /// What the file declares, with -1 for an unknown size. It is a hint, and is not enforced.
  std::optional<Shape> shape;
};

/// An ONNX model, or one saved by SameDiff. One Graph serves any number of threads and input
/// shapes. It holds on to its ops, so it outlives the registry and is not affected by later changes
/// to it.
class OPDOCK_API Graph {
 public:
  /// Reads a graph, whose format it tells from the content, and any external data. No file is used
  /// afterwards. An op that the registry lacks is an error only in a run that needs it.
  static Graph load(const std::filesystem::path& path,
                    const Registry& registry = default_registry());

  /// The same from memory, which is not used afterwards. There can be no external data.
  static Graph load(std::span<const std::byte> bytes,
                    const Registry& registry = default_registry());

  /// The same from the rest of a stream.
  static Graph load(std::istream& stream, const Registry& registry = default_registry());

  /// The placeholders that the graph's own outputs depend on. ONNX's initialisers are not among
  /// them, though a run may replace those that the file lists as inputs.
  std::vector<GraphInput> inputs() const;

  /// The graph's own outputs. SameDiff's are the results that nothing consumes, but for losses.
  std::vector<std::string> outputs() const;

  /// What these variables need in order to be computed; none means the graph's own outputs. Each
  /// needed op is prepared for the shapes that the inputs declare, to learn whether it refuses
  /// them.
  GraphDescription describe(const std::vector<std::string>& outputs = {}) const;

  /// The same from the file alone. It prepares no op, so it is quick, and knows of no refusal.
  GraphDescription outline(const std::vector<std::string>& outputs = {}) const;

  /// Signs that the program which saved the graph did not save what was meant, among the nodes that
  /// these variables need. To learn a rank, this may run part of the graph on zeros.
  std::vector<GraphWarning> saving_faults(const std::vector<std::string>& outputs = {}) const;

  /// Computes the outputs as new row-major tensors. Inputs are converted to their declared types.
  NamedTensors run(const NamedTensors& inputs, const RunOptions& options = {}) const {
    return run_any(inputs, {&options});
  }

  /// Computes the variables that `outputs` names, into the tensors given for them.
  void run_into(const NamedTensors& inputs, const NamedTensors& outputs,
                const RunOptions& options = {}) const {
    run_into_any(inputs, outputs, {&options});
  }

  /// Sets how many plans are kept for each stretch of ops; at first it is 8. A plan serves one set
  /// of input shapes. Plans share their packed weights, so a further one takes little memory.
  void keep_plans(int count) const;

 private:
  friend detail::Access;
  explicit Graph(std::shared_ptr<detail::Session> session) : session_(std::move(session)) {}
  NamedTensors run_any(const NamedTensors& inputs, detail::AnyEdition given) const;
  void run_into_any(const NamedTensors& inputs, const NamedTensors& outputs,
                    detail::AnyEdition given) const;

  std::shared_ptr<detail::Session> session_;
};

}  // namespace opdock
