#include "engine/precomputer.hpp"

#include <algorithm>
#include <boost/container/flat_map.hpp>
#include <set>

#include "engine/weight.hpp"
#include "tensor/memory.hpp"

namespace opdock::detail {
namespace {

/// Whether steps may run in any order that puts the writers of each buffer before its readers, with
/// each buffer written either by steps that write no other, or by a single step.
bool are_separable(const std::vector<Step>& steps) {
  if (steps.size() == 1 && steps[0].kind != Step::Kind::task) return true;
  std::set<int> closed, written;
  for (const Step& step : steps) {
    for (const View& read : step.reads) closed.insert(read.buffer);
    for (const View& write : step.writes) {
      const bool is_first = written.insert(write.buffer).second;
      if (closed.contains(write.buffer) || (step.writes.size() > 1 && !is_first)) return false;
      if (step.writes.size() > 1) closed.insert(write.buffer);
    }
  }
  return true;
}

void set_elements(Buffer& buffer, ConstantPool::Elements elements) {
  buffer.data = static_cast<std::byte*>(const_cast<void*>(elements.get()));
  buffer.owner = std::move(elements);
}

/// Computing so little is quicker than looking it up.
bool is_tiny(const Step& step, const std::vector<Buffer>& buffers) {
  constexpr int64_t most_bytes = 256;
  const auto fits = [&](const View& view) {
    return buffers[view.buffer].extent.high <= most_bytes;
  };
  return std::ranges::all_of(step.writes, fits) &&
         std::ranges::all_of(step.reads,
                             [](const View& read) { return read.bytes() <= most_bytes; });
}

}  // namespace

/// For each step from `first_step` on, whether it needs no input. A buffer that several steps write
/// is constant only if none of them does, and no step of the run reads it in between.
Few<bool, 16> Precomputer::constant_steps(size_t first_step, size_t first_buffer) const {
  Few<bool, 16> is_constant(work_.steps.size() - first_step, true);
  Few<bool, 16> varies(work_.buffers.size() - first_buffer);
  const auto is_variable = [&](const View& view) {
    const auto buffer = static_cast<size_t>(view.buffer);
    if (work_.buffers[buffer].extent.high > options_.most_bytes_each) return true;
    return buffer < first_buffer ? work_.buffers[buffer].kind != Buffer::Kind::constant
                                 : varies[buffer - first_buffer];
  };
  const auto is_own = [&](const View& view) {
    return static_cast<size_t>(view.buffer) >= first_buffer;
  };
  for (bool changed = true; std::exchange(changed, false);) {
    Few<bool, 16> is_read_by_run(varies.size());
    const auto is_too_late = [&](const View& write) {
      return is_variable(write) || is_read_by_run[write.buffer - first_buffer];
    };
    for (size_t i = 0; i < is_constant.size(); ++i) {
      const Step& step = work_.steps[first_step + i];
      if (is_constant[i] && (step.flags() & OD_DRAWS) == 0 &&
          (options_.includes_sources || !step.reads.empty()) &&
          std::ranges::none_of(step.reads, is_variable) &&
          std::ranges::all_of(step.writes, is_own) &&
          std::ranges::none_of(step.writes, is_too_late))
        continue;
      changed |= std::exchange(is_constant[i], false);
      for (const View& write : step.writes)
        if (is_own(write)) varies[write.buffer - first_buffer] = true;
      for (const View& read : step.reads)
        if (is_own(read)) is_read_by_run[read.buffer - first_buffer] = true;
    }
  }
  return is_constant;
}

void Precomputer::take(size_t first_step, size_t first_buffer, const std::vector<Output>& results,
                       const std::string& node, int64_t most_bytes) {
  if (first_step == work_.steps.size()) return;
  const Few<bool, 16> is_constant = constant_steps(first_step, first_buffer);
  std::vector<Step> taken;
  size_t left = first_step;
  for (size_t i = 0; i < is_constant.size(); ++i) {
    Step& step = work_.steps[first_step + i];
    if (is_constant[i]) {
      taken.push_back(std::move(step));
    } else if (left++ != first_step + i) {
      work_.steps[left - 1] = std::move(step);
    }
  }
  work_.steps.resize(left);

  Few<int, 8> made;
  const bool may_put_off = options_.pool != nullptr && !taken.empty() && are_separable(taken);
  for (Step& step : taken) {
    for (const auto* views : {&step.reads, &step.writes})
      for (const View& view : *views) {
        Buffer& buffer = work_.buffers[view.buffer];
        if (std::exchange(buffer.kind, Buffer::Kind::constant) == Buffer::Kind::constant) continue;
        buffer.padding = nullptr;
        constants_[made.emplace_back(view.buffer)].is_visible = true;
      }
    if (!may_put_off || !put_off(step, node)) run_at_once(std::move(step), most_bytes);
  }

  for (size_t i = first_step; i < left; ++i)
    for (const View& read : work_.steps[i].reads) keep(read.buffer, most_bytes);
  Few<int, 8> shown;
  for (const auto& [view, cut] : results)
    shown.insert(shown.end(), {view.buffer, cut ? cut->count.buffer : view.buffer});
  std::sort(shown.begin(), shown.end());
  for (const int buffer : made) {
    if (!std::binary_search(shown.begin(), shown.end(), buffer)) release(buffer);
    if (!constants_[buffer].recipe && work_.buffers[buffer].owner) share(buffer, node, {});
  }
}

bool Precomputer::put_off(Step& step, const std::string& node) {
  const int first = step.writes[0].buffer;
  if (work_.buffers[first].owner || (step.flags() & OD_CHECKS) != 0 || is_tiny(step, work_.buffers))
    return false;
  std::shared_ptr<Recipe> recipe = constants_[first].recipe;
  Provenance provenance = recipe ? recipe->provenance : Provenance{};
  if (!provenance.add_step(step, work_.buffers)) return false;
  for (const View& read : step.reads) {
    const auto computed = constants_.find(read.buffer);
    const Buffer& buffer = work_.buffers[read.buffer];
    const bool is_described =
        computed != constants_.end() && computed->second.recipe
            ? provenance.add_computed(computed->second.recipe->provenance, computed->second.write)
            : (computed == constants_.end() || buffer.owner) && provenance.add_source(buffer);
    if (!is_described) return false;
  }

  for (const View& read : step.reads)
    if (const auto computed = constants_.find(read.buffer); computed != constants_.end())
      computed->second.is_kept |= !computed->second.recipe;
  if (!recipe)
    recipe = std::allocate_shared<Recipe>(std::pmr::polymorphic_allocator<>(&work_.memory),
                                          Recipe{std::pmr::vector<Step>(&work_.memory), {}, node});
  for (int64_t k = 0; k < std::ssize(step.writes); ++k) {
    constants_[step.writes[k].buffer].recipe = recipe;
    constants_[step.writes[k].buffer].write = k;
  }
  recipe->provenance = std::move(provenance);
  recipe->steps.push_back(std::move(step));
  return true;
}

void Precomputer::run_at_once(Step step, int64_t most_bytes) {
  // Earlier steps that write the same buffer can wait no longer.
  Recipe all;
  if (const auto earlier = std::exchange(constants_[step.writes[0].buffer].recipe, nullptr))
    all.steps = std::move(earlier->steps);
  all.steps.push_back(std::move(step));
  run(all, most_bytes);
}

/// Gives memory to whatever the steps use, unless it has some.
void Precomputer::run(const Recipe& recipe, int64_t most_bytes) {
  // Copies, since getting one read may drop another.
  boost::container::small_flat_map<int, Buffer, 4> used;
  for (const Step& step : recipe.steps)
    for (const auto* views : {&step.reads, &step.writes})
      for (const View& view : *views) {
        if (used.contains(view.buffer)) continue;
        const auto computed = constants_.find(view.buffer);
        const bool is_write = views == &step.writes;
        if (!is_write) need(view.buffer, most_bytes);
        Buffer& buffer = work_.buffers[view.buffer];
        Buffer& copy = used[view.buffer] = buffer;
        if (computed == constants_.end()) continue;
        if (!buffer.owner) {
          charge(buffer, most_bytes);
          give_zeros(buffer);
          copy = buffer;
        } else if (is_write && computed->second.recipe) {
          give_zeros(copy);  // Other plans may be reading the elements that it has.
        }
      }
  for (const Step& step : recipe.steps)
    run_now(step, [&](int buffer) { return used.at(buffer).data; }, options_.target);
  for (const Step& step : recipe.steps)
    for (const View& read : step.reads) drop_if_idle(read.buffer);
}

void Precomputer::need(int index, int64_t most_bytes) {
  if (Buffer& buffer = work_.buffers[index]; buffer.weight != nullptr && !buffer.owner) {
    const std::shared_ptr<const Tensor> saved = buffer.weight->elements();
    return set_elements(buffer, {saved, saved->data()});
  }
  const auto found = constants_.find(index);
  if (found == constants_.end() || !found->second.recipe || work_.buffers[index].owner) return;
  const Recipe& recipe = *found->second.recipe;
  const auto provenance_of = [&](int buffer) {
    Provenance provenance;
    provenance.add_computed(recipe.provenance, constants_[buffer].write);
    return provenance;
  };
  if (ConstantPool::Elements earlier = options_.pool->find(provenance_of(index).text)) {
    charge(work_.buffers[index], most_bytes);
    return set_elements(work_.buffers[index], std::move(earlier));
  }
  std::vector<int> missing;
  for (const View& write : recipe.steps[0].writes)
    if (!work_.buffers[write.buffer].owner) missing.push_back(write.buffer);
  run(recipe, most_bytes);
  found->second.is_new = true;
  for (const int buffer : missing) {
    if (buffer != index) drop_if_idle(buffer);
    if (work_.buffers[buffer].owner) share(buffer, recipe.node, provenance_of(buffer));
  }
}

void Precomputer::keep(int buffer, int64_t most_bytes) {
  if (work_.buffers[buffer].weight != nullptr) {
    kept_weights_.insert(buffer);
    return need(buffer, most_bytes);
  }
  const auto found = constants_.find(buffer);
  if (found == constants_.end()) return;
  found->second.is_kept = true;
  need(buffer, most_bytes);
  if (!std::exchange(found->second.is_new, false)) return;
  const Recipe& recipe = *found->second.recipe;
  for (const Step& step : recipe.steps)
    if (const int source = step.reads.empty() ? buffer : step.reads[0].buffer;
        work_.buffers[source].weight != nullptr)
      return work_.buffers[source].weight->replace_by(work_.buffers[buffer], recipe.steps, source);
}

void Precomputer::release(int buffer) {
  const auto found = constants_.find(buffer);
  if (found == constants_.end()) return;
  found->second.is_visible = false;
  drop_if_idle(buffer);
}

void Precomputer::charge(const Buffer& buffer, int64_t most_bytes) {
  check_memory(buffer.extent.high, most_bytes - bytes_);
  bytes_ += buffer.extent.high;
}

void Precomputer::share(int index, const std::string& node, Provenance provenance) {
  if (options_.pool == nullptr) return;
  Buffer& buffer = work_.buffers[index];
  set_elements(buffer,
               options_.pool->share(buffer.owner, buffer.extent.high, node, std::move(provenance)));
}

void Precomputer::drop_if_idle(int index) {
  const auto found = constants_.find(index);
  Buffer& buffer = work_.buffers[index];
  if (buffer.weight != nullptr && !kept_weights_.contains(index))
    return set_elements(buffer, nullptr);
  if (found == constants_.end() || found->second.is_visible || found->second.is_kept ||
      (buffer.is_source && !found->second.recipe) || !buffer.owner)
    return;
  set_elements(buffer, nullptr);
  bytes_ -= buffer.extent.high;
}

}  // namespace opdock::detail
