// Dropping unused steps, and fusing maps into what reads them.
#include <algorithm>
#include <queue>

#include "engine/chain.hpp"
#include "engine/fold_geometry.hpp"
#include "engine/rewrites.hpp"

namespace opdock::detail {
namespace {

/// `consumer` with the chain of the map `producer` in the place of its reads of that map's result.
Step inlined(const Step& consumer, const Step& producer) {
  Step merged = consumer;
  merged.reads.clear();
  merged.chain.clear();
  merged.chain.reserve(producer.chain.size() + consumer.chain.size());
  const auto slot_of = [&](const View& view) {
    auto found = std::find(merged.reads.begin(), merged.reads.end(), view);
    if (found == merged.reads.end()) found = merged.reads.insert(found, view);
    return static_cast<int>(found - merged.reads.begin());
  };
  SlotList from_producer(producer.reads.size());
  SlotList from_consumer(consumer.reads.size());
  std::transform(producer.reads.begin(), producer.reads.end(), from_producer.begin(), slot_of);
  std::transform(consumer.reads.begin(), consumer.reads.end(), from_consumer.begin(),
                 [&](const View& view) { return view == producer.writes[0] ? -1 : slot_of(view); });

  const auto append = [&](const Step& step, SlotList& slots) {
    for (Instruction instruction : step.chain) {
      for (int& source : instruction.sources) source = slots[source];
      slots.push_back(static_cast<int>(merged.reads.size() + merged.chain.size()));
      merged.chain.push_back(std::move(instruction));
    }
  };
  append(producer, from_producer);
  std::replace(from_consumer.begin(), from_consumer.end(), -1, from_producer[producer.results[0]]);
  append(consumer, from_consumer);
  for (int& result : merged.results) result = from_consumer[result];
  merged.origins.insert(merged.origins.begin(), producer.origins.begin(), producer.origins.end());
  return merged;
}

class Fuser {
 public:
  explicit Fuser(Work& work) : work_(work), uses_(uses_of(work)), root_(work.steps.size(), -1) {}

  /// Grows one step backwards. Later producers go first, so that all the readers of a result have
  /// joined by the time that it is considered.
  void grow(int root) {
    Step& step = work_.steps[root];
    root_[root] = root;
    std::priority_queue<int, Few<int, 16>> producers;
    const auto consider = [&](const Step& member) {
      for (const View& read : member.reads)
        if (uses_[read.buffer].writers == 1) producers.push(uses_[read.buffer].last_writer);
    };
    consider(step);
    for (; !producers.empty(); producers.pop()) {
      const int index = producers.top();
      if (!may_join(index, root)) continue;
      Step merged = inlined(step, work_.steps[index]);
      if (merged.reads.size() > most_reads || merged.chain.size() > most_instructions ||
          (merged.kind == Step::Kind::fold && !fold_geometry(merged)))
        continue;
      step = std::move(merged);
      root_[index] = root;
      consider(std::exchange(work_.steps[index], {}));
    }
  }

 private:
  bool may_join(int index, int root) const {
    const Step& producer = work_.steps[index];
    const Step& consumer = work_.steps[root];
    if (index >= root || producer.kind != Step::Kind::map) return false;
    const View& result = producer.writes[0];
    const Buffer& buffer = work_.buffers[result.buffer];
    const auto& readers = uses_[result.buffer].readers;
    // A fold's blocks are not in row-major order, and a step has room for one generator state.
    const uint32_t barred = consumer.kind == Step::Kind::fold ? uint32_t{OD_POSITIONAL | OD_DRAWS}
                                                              : consumer.flags() & OD_DRAWS;
    const auto reads_it_whole = [&](const View& read) {
      return read.buffer != result.buffer || read == result;
    };
    return buffer.kind == Buffer::Kind::temporary && (producer.flags() & barred) == 0 &&
           (consumer.kind == Step::Kind::map || !producer.reads.empty()) &&
           std::all_of(readers.begin(), readers.end(), [&](int r) { return root_[r] == root; }) &&
           std::all_of(consumer.reads.begin(), consumer.reads.end(), reads_it_whole) &&
           reads_are_settled(work_, uses_, index);
  }

  Work& work_;
  std::vector<Uses> uses_;
  std::vector<int> root_;  ///< The step that each has become part of.
};

}  // namespace

std::vector<Uses> uses_of(const Work& work) {
  std::vector<Uses> uses(work.buffers.size());
  for (int index = 0; index < std::ssize(work.steps); ++index) {
    for (const View& read : work.steps[index].reads) {
      auto& readers = uses[read.buffer].readers;
      if (readers.empty() || readers.back() != index) readers.push_back(index);
    }
    for (const View& write : work.steps[index].writes) {
      ++uses[write.buffer].writers;
      uses[write.buffer].last_writer = index;
    }
  }
  return uses;
}

bool reads_are_settled(const Work& work, const std::vector<Uses>& uses, int index) {
  return std::ranges::all_of(work.steps[index].reads, [&](const View& read) {
    return uses[read.buffer].last_writer < index;
  });
}

void drop_unused(Work& work) {
  std::vector<bool> read_later(work.buffers.size());
  const auto is_needed = [&](const View& write) {
    return read_later[write.buffer] || work.buffers[write.buffer].kind != Buffer::Kind::temporary;
  };
  for (auto step = work.steps.rbegin(); step != work.steps.rend(); ++step) {
    if ((step->flags() & OD_CHECKS) == 0 && std::ranges::none_of(step->writes, is_needed))
      *step = {};
    // A task may read what it writes.
    for (const View& view : step->reads) read_later[view.buffer] = true;
    for (const View& view : step->writes) read_later[view.buffer] = true;
  }
  std::erase_if(work.steps, [](const Step& step) { return step.kind == Step::Kind::none; });
}

void fuse_maps(Work& work) {
  Fuser fuser(work);
  for (int index = static_cast<int>(work.steps.size()); index-- > 0;) {
    const Step::Kind kind = work.steps[index].kind;
    if (kind == Step::Kind::map || kind == Step::Kind::fold) fuser.grow(index);
  }
}

}  // namespace opdock::detail
