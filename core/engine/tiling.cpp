// Gathering the steps that can run together, tile by tile, along axes that none of them reduces.
#include <numeric>
#include <queue>

#include "engine/rewrites.hpp"
#include "engine/rows.hpp"

namespace opdock::detail {
namespace {

/// What the members write for one tile. With what they read, it should fit the second cache.
constexpr int64_t tile_bytes = 96 << 10;
/// In a smaller tile, starting each member takes longer than staying in cache saves.
constexpr int64_t least_tile_bytes = 8 << 10;
constexpr int64_t longest_row_bytes = 1 << 20;
constexpr size_t most_members = 16;

class Tiler {
 public:
  Tiler(Work& work, int threads)
      : work_(work), threads_(threads), uses_(uses_of(work)), position_(work.steps.size()) {
    std::iota(position_.begin(), position_.end(), 0);
  }

  /// Grows a tiling backwards from a step, in whose place it then runs. Later producers go first,
  /// so that all the readers of a result have joined by the time that it is considered.
  void grow(int root) {
    if (!is_large(work_.steps[root])) return;
    Group group{{root}, most_rows(work_.steps[root])};
    std::optional<Tiling> tiling;
    std::priority_queue<int, Few<int, 16>> producers;
    const auto consider = [&](int member) {
      for (const View& read : work_.steps[member].reads)
        if (const Uses& uses = uses_[read.buffer]; uses.writers == 1 && uses.last_writer < member)
          producers.push(uses.last_writer);
    };
    if (group.rows > 1) consider(root);
    for (int latest = root; !producers.empty() && group.steps.size() < most_members;
         producers.pop()) {
      const int index = producers.top();
      if (std::exchange(latest, index) == index || !may_wait(index, group)) continue;
      Group larger = group;
      larger.steps.insert(larger.steps.begin(), index);
      larger.rows = std::gcd(group.rows, most_rows(work_.steps[index]));
      if (std::optional<Tiling> tiled = tile(larger, larger.rows < group.rows)) {
        group = std::move(larger);
        tiling = std::move(tiled);
        consider(index);
      }
    }
    if (tiling && tiling->tile_rows < tiling->rows) replace(group, *std::move(tiling));
  }

 private:
  struct Group {
    Few<int, most_members> steps;  ///< In order.
    int64_t rows;

    bool has(int index) const { return std::ranges::count(steps, index) > 0; }
  };

  bool is_large(const Step& step) const {
    const auto is_large_result = [&](const View& view) {
      const Buffer& buffer = work_.buffers[view.buffer];
      return buffer.kind != Buffer::Kind::constant && buffer.extent.high >= tile_bytes / 2;
    };
    return std::ranges::any_of(step.reads, is_large_result) ||
           std::ranges::any_of(step.writes, is_large_result);
  }

  /// Whether a step can run as late as the group does.
  bool may_wait(int index, const Group& group) const {
    const Step& step = work_.steps[index];
    if (step.kind == Step::Kind::none) return false;
    const auto can_wait = [&](int reader) {
      return group.has(reader) || position_[reader] > group.steps.back();
    };
    return reads_are_settled(work_, uses_, index) &&
           std::ranges::all_of(uses_[step.writes[0].buffer].readers, can_wait);
  }

  /// Nothing if the steps cannot share their rows, or would be slower for it.
  std::optional<Tiling> tile(const Group& group, bool has_longer_rows) const {
    if (group.rows < 2) return {};
    Tiling tiling{{}, group.rows, group.rows, 0, {}};
    int64_t bytes = 0;
    int64_t fewest_rows = 1;
    for (const int index : group.steps) {
      const Step& step = work_.steps[index];
      bytes += step.writes[0].bytes();
      if (step.kind == Step::Kind::task) {
        const int64_t each = step.writes[0].shape[0] / group.rows;
        fewest_rows = std::max(fewest_rows, divide_up(step.kernel->task.fewest_rows, each));
      }
    }
    if (fewest_rows >= group.rows) return {};
    tiling.members.reserve(group.steps.size());
    for (const int index : group.steps) {
      std::optional<RowStep> member = cut_into_rows(work_.steps[index], group.rows);
      if (!member || !shares_by_rows(*member, group)) return {};
      tiling.segment = std::gcd(tiling.segment, member->sweeps.back().size);
      tiling.members.push_back(*std::move(member));
    }
    const int64_t row_bytes = divide_up(bytes, group.rows);
    if (has_longer_rows && row_bytes > longest_row_bytes) return {};
    tiling.tile_rows = even_tile(tiling, std::max(tile_bytes / row_bytes, fewest_rows));
    const int64_t tiles = group.rows / tiling.segment * divide_up(tiling.segment, tiling.tile_rows);
    const bool is_too_short =
        tiling.segment < group.rows && tiling.segment * row_bytes < least_tile_bytes;
    const bool idles_threads = tiles % threads_ != 0 && tiles < 4 * threads_ && bytes > tile_bytes;
    if (is_too_short || idles_threads || 2 * tiling.tile_rows < fewest_rows) return {};
    return tiling;
  }

  /// Whether a member keeps to its own rows of each buffer that one member writes for another.
  bool shares_by_rows(const RowStep& member, const Group& group) const {
    for (size_t k = 0; k <= member.step.reads.size(); ++k) {
      const int buffer = member.operand(k).buffer;
      const Uses& uses = uses_[buffer];
      if (group.has(uses.last_writer) &&
          std::ranges::any_of(uses.readers, [&](int reader) { return group.has(reader); }) &&
          !member.keeps_to_rows(k, work_.buffers[buffer]))
        return false;
    }
    return true;
  }

  /// About `wanted` rows, such that tiles are alike, and each thread gets as many.
  int64_t even_tile(const Tiling& tiling, int64_t wanted) const {
    const int64_t segments = tiling.rows / tiling.segment;
    int64_t each = divide_up(tiling.segment, wanted);
    if (segments * each > 1 && segments * each < 8 * threads_)
      each = round_up(each, threads_ / std::gcd(segments, threads_));
    return divide_up(tiling.segment, each);
  }

  void replace(const Group& group, Tiling tiling) {
    Step all(Step::Kind::tiles, work_.memory);
    const auto is_outside = [&](const View& view) {
      return std::ranges::count(tiling.locals, view.buffer, &std::pair<int, int64_t>::first) == 0;
    };
    for (const int index : group.steps) {
      const Step step = std::exchange(work_.steps[index], {});
      const int written = step.writes[0].buffer;
      const Buffer& buffer = work_.buffers[written];
      if (index != group.steps.back() && buffer.kind == Buffer::Kind::temporary &&
          std::ranges::all_of(uses_[written].readers,
                              [&](int reader) { return group.has(reader); }))
        tiling.locals.emplace_back(written, buffer.extent.high / group.rows);
      std::ranges::copy_if(step.reads, std::back_inserter(all.reads), is_outside);
      std::ranges::copy_if(step.writes, std::back_inserter(all.writes), is_outside);
      all.origins.insert(all.origins.end(), step.origins.begin(), step.origins.end());
      position_[index] = group.steps.back();
    }
    for (RowStep& member : tiling.members)  // Later members want it in the cache.
      member.step.whole->is_uncached &= &member == &tiling.members.back();
    all.tiling = std::make_shared<const Tiling>(std::move(tiling));
    work_.steps[group.steps.back()] = std::move(all);
  }

  Work& work_;
  int64_t threads_;
  std::vector<Uses> uses_;
  std::vector<int> position_;  ///< Where each step runs.
};

}  // namespace

void tile_steps(Work& work, int threads) {
  Tiler tiler(work, threads);
  for (int index = static_cast<int>(work.steps.size()); index-- > 1;) tiler.grow(index);
}

}  // namespace opdock::detail
