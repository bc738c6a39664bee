// Runs a tiling: each thread takes its tiles through all the members, whose own buffers hold one
// tile.
#include "base/threads.hpp"
#include "engine/arena.hpp"
#include "engine/chain.hpp"
#include "engine/rows.hpp"
#include "tensor/memory.hpp"

namespace opdock::detail {
namespace {

class Tiles : public Launch {
 public:
  Tiles(const Tiling& tiling, const Placement& place)
      : segment_(tiling.segment),
        tile_rows_(tiling.tile_rows),
        per_segment_(divide_up(segment_, tile_rows_)),
        tiles_(tiling.rows / segment_ * per_segment_),
        workers_(static_cast<int>(std::min<int64_t>(place.target.threads, tiles_))) {
    const auto local_of = [&](const View& view) {
      return std::ranges::find(tiling.locals, view.buffer, &std::pair<int, int64_t>::first) -
             tiling.locals.begin();
    };
    const Arena arena = place_locals(tiling, local_of);
    const Placement alone{{place.target.isa, 1}, place.buffers};
    int64_t most_scratch = 0;
    for (const RowStep& cut : tiling.members) {
      Member& member = members_.emplace_back();
      member.sweeps = cut.sweeps;
      member.task_rows = cut.step.writes[0].shape[0];
      for (size_t k = 0; k <= cut.step.reads.size(); ++k) {
        const View& view = cut.operand(k);
        const bool is_local = local_of(view) < std::ssize(tiling.locals);
        member.operands.push_back(
            {is_local ? Address{0, arena.offsets[local_of(view)] + view.offset} : place(view),
             size_of(view.dtype), is_local});
      }
      member.full = compile_for(cut, tile_rows_, alone);
      const int64_t rest = segment_ % tile_rows_;
      if (rest > 0) member.last = compile_for(cut, rest, alone);
      most_scratch = std::max(
          {most_scratch, member.full->scratch_bytes, rest > 0 ? member.last->scratch_bytes : 0});
    }
    locals_bytes_ = arena.bytes;
    worker_bytes_ = locals_bytes_ + round_up(most_scratch, alignment) + worker_gap_bytes;
    scratch_bytes = worker_bytes_ * workers_;
  }

  void run(Runner& runner) const override {
    in_parallel(workers_, tiles_, [&](int64_t begin, int64_t end, int worker) {
      std::byte* const locals = runner.scratch + worker * worker_bytes_;
      Bases bases{};
      Runner own(runner, bases.data(), locals + locals_bytes_);
      for (int64_t tile = begin; tile < end; ++tile) {
        const int64_t within = tile % per_segment_ * tile_rows_;
        const int64_t row = tile / per_segment_ * segment_ + within;
        for (const Member& member : members_) {
          if (runner.has_failed()) return;
          member.locate(runner, row, locals, bases);
          own.first_row = row * member.task_rows;
          (within + tile_rows_ <= segment_ ? member.full : member.last)->run(own);
        }
      }
    });
  }

 private:
  /// That of the constants, and then the address of each operand of the running member.
  using Bases = std::array<intptr_t, most_reads + 2>;

  struct Operand {
    Address address;  ///< Of row 0; for a local one, an offset among the worker's locals.
    int64_t width;    ///< Of an element, in bytes.
    bool is_local;
  };

  struct Member {
    void locate(const Runner& runner, int64_t row, std::byte* locals, Bases& bases) const {
      std::array<int64_t, most_reads + 1> offsets{};
      add_offsets(sweeps, row, offsets.data());
      for (size_t k = 0; k < operands.size(); ++k) {
        const auto& [address, width, is_local] = operands[k];
        bases[k + 1] = reinterpret_cast<intptr_t>(
            is_local ? locals + address.offset : runner.at(address) + offsets[k] * width);
      }
    }

    std::vector<Sweep> sweeps;
    std::vector<Operand> operands;
    int64_t task_rows = 1;  ///< A task's own rows in each of the tiling's.
    std::unique_ptr<Launch> full, last;
  };

  /// Locals whose lifetimes do not overlap share memory.
  static Arena place_locals(const Tiling& tiling, const auto& local_of) {
    Work work;
    for (const auto& [buffer, row_bytes] : tiling.locals)
      work.buffers.emplace_back().extent.high = row_bytes * tiling.tile_rows;
    for (const RowStep& cut : tiling.members) {
      Step& step = work.steps.emplace_back(Step::Kind::map, work.memory);
      for (size_t k = 0; k <= cut.step.reads.size(); ++k)
        if (const int64_t local = local_of(cut.operand(k)); local < std::ssize(tiling.locals))
          step.reads.emplace_back().buffer = static_cast<int>(local);
    }
    return plan_arena(work);
  }

  static std::unique_ptr<Launch> compile_for(const RowStep& cut, int64_t rows,
                                             const Placement& place) {
    Step step = cut.stretched(rows);
    int base = 0;
    for (auto* views : {&step.reads, &step.writes})
      for (View& view : *views) view.buffer = Placement::at_base(++base);
    return compile(step, place);
  }

  int64_t segment_, tile_rows_, per_segment_, tiles_;
  int workers_;
  int64_t locals_bytes_ = 0, worker_bytes_ = 0;
  std::vector<Member> members_;
};

}  // namespace

std::unique_ptr<Launch> compile_tiles(const Step& step, const Placement& place) {
  return std::make_unique<Tiles>(*step.tiling, place);
}

}  // namespace opdock::detail
