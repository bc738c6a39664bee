#pragma once

#include <unordered_set>

#include "engine/constant_pool.hpp"
#include "engine/launch.hpp"

namespace opdock::detail {

/// Takes the steps that depend on constants alone out of a builder's work, and makes constants of
/// what they write.
///
/// With a pool, such a step is put off until its result is needed, and the pool is asked first. So
/// a new plan finds packed weights without packing them, or casting or transposing them before
/// that.
///
/// A Weight has its elements only while they are needed, and gives way to its packed copy.
///
/// `most_bytes`, below, limits the memory of all the constants that it holds.
class Precomputer {
 public:
  struct Options {
    Target target;
    ConstantPool* pool = nullptr;
    bool includes_sources = false;  ///< Whether to take steps that read nothing at all.
    int64_t most_bytes_each = 0;    ///< A step that uses a larger buffer is left alone.
  };

  Precomputer(Work& work, Options options) : work_(work), options_(options) {}

  /// Takes what it can of one op's steps, which are those from `first_step` on. The constants that
  /// the others read then have their elements. Those among `results` stay until they are released.
  void take(size_t first_step, size_t first_buffer, const std::vector<Output>& results,
            const std::string& node, int64_t most_bytes);

  /// Gives a buffer its elements, if it is a constant that was put off.
  void need(int buffer, int64_t most_bytes);

  /// The same, for one that must last as long as the program.
  void keep(int buffer, int64_t most_bytes);

  /// Says that no later op will use a buffer.
  void release(int buffer);

  /// The size of the constants that it holds.
  int64_t bytes() const { return bytes_; }

 private:
  /// Steps that were put off: all that write one buffer, or the one step that writes several.
  struct Recipe {
    std::pmr::vector<Step> steps;
    Provenance provenance;
    std::string node;
  };

  struct Constant {
    std::shared_ptr<Recipe> recipe;  ///< Null if it was computed at once.
    int64_t write = 0;               ///< Which of a step's writes it is.
    bool is_visible = false;         ///< Later ops may use it.
    bool is_kept = false;            ///< The program or a recipe cannot do without it.
    bool is_new = false;             ///< Its recipe was run, since the pool did not have it.
  };

  Few<bool, 16> constant_steps(size_t first_step, size_t first_buffer) const;
  bool put_off(Step& step, const std::string& node);
  void run_at_once(Step step, int64_t most_bytes);
  void run(const Recipe& recipe, int64_t most_bytes);
  void charge(const Buffer& buffer, int64_t most_bytes);
  void share(int buffer, const std::string& node, Provenance provenance);
  void drop_if_idle(int buffer);

  Work& work_;
  Options options_;
  std::pmr::unordered_map<int, Constant> constants_{&work_.memory};  ///< By buffer.
  /// The weights that the program reads as saved.
  std::pmr::unordered_set<int> kept_weights_{&work_.memory};
  int64_t bytes_ = 0;
};

}  // namespace opdock::detail
