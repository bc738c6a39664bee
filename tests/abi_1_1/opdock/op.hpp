#pragma once

#include <filesystem>
#include <memory>
#include <opdock/attribute.hpp>
#include <opdock/generator.hpp>
#include <opdock/tensor.hpp>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace opdock {

namespace detail {
struct Access;
struct Binding;
struct LoadedPlugin;
class Prepared;

// Args and RunOptions may gain members at their ends, so the library is told which edition of them
// its caller was compiled with. A release that adds one raises this number and the tag. The tag
// keeps the inline functions of two editions apart when both are in one process.
inline constexpr int options_edition = 1;
#define OPDOCK_DETAIL_EDITION [[gnu::abi_tag("edition1")]]

/// An Args or a RunOptions on its way into the library.
struct AnyEdition {
  const void* options;
  int edition = options_edition;
};
}  // namespace detail

/// A number that keeps every digit, whether it is a double or a 64-bit integer.
using Scalar = std::variant<double, int64_t, uint64_t>;

namespace detail {
/// The one element of a tensor, with all its digits.
OPDOCK_API Scalar scalar_of(const Tensor& tensor);
}  // namespace detail

/// Everything that a call gives an op besides tensors. An op ignores what it has no use for, except
/// that an attribute which it does not declare is an error.
struct OPDOCK_DETAIL_EDITION Args {
  std::optional<Scalar> scalar{};  ///< The operand of a scalar op.
  std::vector<double> params{};    ///< Float arguments, by position.
  std::vector<int64_t> iargs{};    ///< Integer arguments, by position.
  std::vector<bool> bargs{};       ///< Bool arguments, by position.
  std::vector<DType> dargs{};      ///< Type arguments, by position.
  std::vector<int64_t> axes{};     ///< What to reduce, or to broadcast along. None: all.
  bool keep_dims = false;          ///< Reduced axes stay, with size 1.
  bool all_distances = false;      ///< reduce3 compares every pair of sub-arrays.
  std::optional<Shape> shape{};    ///< The result's shape, for ops that make one up.
  std::optional<DType> dtype{};    ///< The result's type, for ops that let the caller choose.
  std::optional<uint64_t> seed{};  ///< Every run draws the same numbers. None: fresh ones.
  Generator* generator = nullptr;  ///< Draw from this and advance it. It must outlive the runs.
  /// Promises that the op's weights will not change, so that `prepare` may pack them once.
  bool fixed_weights = false;
  int threads = 0;          ///< The most threads that it uses. 0: `opdock::threads()`.
  Attributes attributes{};  ///< Arguments by name.
  int outputs = 0;          ///< How many of the op's outputs are wanted. 0: all.
  int opset = 0;            ///< The version of the op's domain, for an op that has several.
  /// Which of the op's inputs are left out. The tensors given take the other positions, in order.
  std::vector<int64_t> absent_inputs{};
};

/// A loaded plugin. Holding one keeps its code in memory.
class OPDOCK_API Plugin {
 public:
  const std::string& name() const;
  const std::string& version() const;

  /// The library's absolute path; empty for ops registered in the process itself.
  const std::filesystem::path& path() const;

  /// How many ops it lists. An op counts once, however many keys it has.
  size_t op_count() const;

  bool operator==(const Plugin&) const = default;

 private:
  friend detail::Access;
  explicit Plugin(std::shared_ptr<const detail::LoadedPlugin> loaded)
      : loaded_(std::move(loaded)) {}
  std::shared_ptr<const detail::LoadedPlugin> loaded_;
};

/// An op made ready for certain types, shapes and arguments. Any number of threads may run it.
class OPDOCK_API PreparedOp {
 public:
  /// New row-major tensors of the types and shapes that `run` writes. A size that depends on
  /// elements is the one for the inputs that it was prepared with.
  std::vector<Tensor> allocate_outputs() const;

  /// Computes into `outputs`. This allocates nothing if the inputs have the strides that they were
  /// prepared with, and the outputs are row-major and apart from them (or, for an elementwise op,
  /// exactly one of them). Anything else gives the same result through temporary copies.
  void run(Tensors inputs, Tensors outputs) const;

 private:
  friend detail::Access;
  explicit PreparedOp(std::shared_ptr<const detail::Prepared> prepared)
      : prepared_(std::move(prepared)) {}
  std::shared_ptr<const detail::Prepared> prepared_;
};

/// A cheap handle to a registered op, like Java's `Class<?>`. It holds the ops that this one uses,
/// as they were at the lookup, so it keeps working after any of their plugins is unloaded.
class OPDOCK_API OpClass {
 public:
  const std::string& name() const;
  Category category() const;
  int64_t number() const;
  Plugin plugin() const;

  /// One line that says what the op computes.
  const std::string& doc() const;

  /// Its arguments as text, with defaults: "low=0,high=1".
  const std::string& params() const;

  /// The arguments that it takes by name, in the order of their positions.
  const std::vector<AttributeSpec>& attributes() const;

  /// The ops that it may invoke, as it names them. "*" stands for any.
  const std::vector<std::string>& uses() const;

  /// Why an op that it uses, at any depth, was not in the registry. Empty if all were.
  std::string missing_callee() const;

  /// Its other names.
  const std::vector<std::string>& aliases() const;

  /// Valid calls that its author gave for `opdock check`, one on each line.
  const std::string& samples() const;

  /// True if it writes into its inputs.
  bool updates_inputs() const;

  /// The op that this one overrides, which gets the calls that it declines.
  std::optional<OpClass> beneath() const;

  /// The plugins whose code a call of it may run, its own first.
  std::vector<Plugin> plugins() const;

  /// The factory: validates a call and does all that need not be repeated. It looks at the elements
  /// only of inputs that decide shapes, and those must be the same in every run.
  PreparedOp prepare(Tensors inputs, const Args& args = {}) const {
    return prepare_any(inputs, {&args});
  }

  /// Prepares and runs, giving new row-major tensors. An op that updates its inputs gives those.
  std::vector<Tensor> run(Tensors inputs, const Args& args = {}) const {
    return run_any(inputs, {&args});
  }

  /// Prepares and runs into the caller's tensors.
  void run_into(Tensors inputs, Tensors outputs, const Args& args = {}) const {
    run_into_any(inputs, outputs, {&args});
  }

  /// `run`, for the first output alone.
  Tensor operator()(const Args& args) const { return run({}, args).at(0); }
  Tensor operator()(const Tensor& x, const Args& args = {}) const { return run(x, args).at(0); }
  Tensor operator()(const Tensor& x, const Tensor& y, const Args& args = {}) const {
    return run({x, y}, args).at(0);
  }
  Tensor operator()(const Tensor& x, const Tensor& y, const Tensor& z,
                    const Args& args = {}) const {
    return run({x, y, z}, args).at(0);
  }

  /// True for the same op of the same loaded plugin under the same key.
  bool operator==(const OpClass& other) const;

 private:
  friend detail::Access;
  explicit OpClass(std::shared_ptr<const detail::Binding> binding) : binding_(std::move(binding)) {}
  PreparedOp prepare_any(Tensors inputs, detail::AnyEdition args) const;
  std::vector<Tensor> run_any(Tensors inputs, detail::AnyEdition args) const;
  void run_into_any(Tensors inputs, Tensors outputs, detail::AnyEdition args) const;

  std::shared_ptr<const detail::Binding> binding_;
};

namespace detail {
// For `opdock check`, which puts a factory of its own in the place of an op's. That is safe only
// while nothing else uses the op.
OPDOCK_API decltype(od_op::make)& factory_of(const OpClass& op);
OPDOCK_API bool is_override(const OpClass& op);
}  // namespace detail

}  // namespace opdock
