// If, Loop, Scan and SequenceMap, as the executor's branches and loops.
//
// Every node of a subgraph waits for a pivot, a variable that is live only while that subgraph is
// to run. Values of outer graphs are simply read where they are.
#include <opdock/message.hpp>
#include <utility>

#include "formats/onnx/lowering.hpp"
#include "tensor/axes.hpp"

namespace opdock::detail::onnx {
namespace {

using Role = Node::Role;

Links part_of(const Links& links, size_t first, size_t count) {
  return {links.begin() + first, links.begin() + first + count};
}

bool are_alike(Link a, Link b) {
  return a.is_sequence == b.is_sequence || a.is_unknown || b.is_unknown;
}

/// The flags, or the axes, of `count` inputs or outputs of a scan. By default all are 0.
Shape per_operand(const Site& site, const char* label, size_t count) {
  const std::optional<Attribute> given = site.attribute(label, AttributeType::integers);
  Shape list = given ? std::get<Shape>(*given) : Shape(count);
  ensure(list.size() == count, "attribute '{}' must have {} entries, but has {}", label, count,
         list.size());
  return list;
}

class Flow {
 public:
  Flow(Lowering& lowering, const Site& site)
      : lowering_(lowering), site_(site), helper_{site.name} {}

  Links add_if() {
    site_.allow({"then_branch", "else_branch"});
    const auto [otherwise, then] = add_branch(site_, site_.tensor(0), site_.tensor(0));
    const Links first = add_arm("then_branch", then);
    const Links second = add_arm("else_branch", otherwise);
    ensure(first.size() == second.size(), "its branches have {} and {} outputs", first.size(),
           second.size());
    Links outputs;
    for (size_t k = 0; k < first.size(); ++k) {
      ensure(are_alike(first[k], second[k]), "its output {} is a sequence in one branch only", k);
      const bool is_first_vaguer = first[k].may_be_empty || first[k].is_unknown;
      outputs.push_back(
          step(Role::merge, {first[k], second[k]}, is_first_vaguer ? first[k] : second[k]));
    }
    return outputs;
  }

  Links add_loop() {
    site_.allow({"body"});
    const SavedGraph& body = *site_.graph("body").saved->graph;
    // As in ONNX Runtime, a body may declare its count and its condition as vectors.
    const auto shape_for = [&](size_t k) {
      const bool is_vector = k < body.inputs.size() && body.inputs[k].size_names.size() == 1;
      return is_vector ? Shape{1} : Shape{};
    };
    count_shape_ = shape_for(0);
    Links states{site_.has_input(1) ? site_.tensor(1) : constant(true, shape_for(1))};
    for (size_t k = 2; k < site_.inputs.size(); ++k) {
      ensure(site_.has_input(k), "its input {} is left out", k);
      states.push_back(site_.inputs[k]);
      states.back().may_be_empty |= k < body.inputs.size() && body.inputs[k].is_optional;
    }
    const Link limit = site_.has_input(0) ? site_.tensor(0) : Link{};
    Links results =
        repeat(site_, limit, states, true, body.outputs.size(), [&](Link count, Links inputs) {
          inputs.insert(inputs.begin(), count);
          return lowering_.add_subgraph(site_, "body", inputs);
        });
    for (size_t k = states.size(); k < results.size(); ++k)
      results[k] = stack(results[k], {0, true}, element_of(k, k - 1, 0));
    return part_of(results, 1, results.size() - 1);
  }

  Links add_scan() {
    site_.allow({"body", "num_scan_inputs", "directions", "scan_input_axes",
                 "scan_input_directions", "scan_output_axes", "scan_output_directions"});
    const bool is_batched = site_.opset < 9;
    Links inputs;
    for (size_t k = is_batched ? 1 : 0; k < site_.inputs.size(); ++k)
      inputs.push_back(site_.tensor(k));
    const int64_t scanned = site_.integer("num_scan_inputs", std::nullopt);
    ensure(scanned >= 1 && scanned <= std::ssize(inputs), "it cannot scan {} of its {} inputs",
           scanned, inputs.size());
    if (!is_batched) return scan(inputs, scanned, "scan_input_directions", {});

    // Opset 8 scans each example of a batch by itself, for a length of its own.
    if (site_.has_input(0)) inputs.push_back(site_.tensor(0));
    for (Link& input : inputs) input = unstack(input, {0, true}, {});
    const size_t count = site_.graph("body").saved->graph->outputs.size();
    Links results = for_each(helper_, {}, inputs, count, [&](Links example) {
      const Link length = site_.has_input(0) ? example.back() : Link{};
      if (length.is_given()) example.pop_back();
      return scan(example, scanned, "directions", length);
    });
    for (size_t k = 0; k < count; ++k)
      results[k] = stack(results[k], {0, true}, element_of(k, k, 0));
    return results;
  }

  Links add_sequence_map() {
    site_.allow({"body"});
    site_.sequence(0);
    ensure(std::ranges::all_of(site_.inputs, &Link::is_given), "one of its inputs is left out");
    const size_t count = site_.graph("body").saved->graph->outputs.size();
    return for_each(site_, {}, site_.inputs, count, body());
  }

 private:
  using Body = std::function<Links(Links)>;

  Body body() {
    return [this](const Links& inputs) { return lowering_.add_subgraph(site_, "body", inputs); };
  }

  template <class T>
  Link constant(T value, const Shape& shape = {}) {
    return lowering_.add_constant(site_.name, Tensor::scalar(value).reshape(shape));
  }

  Link step(Role role, const Links& inputs, Link like = {}, Node node = {}) {
    return lowering_.add_step(helper_, role, inputs, like, std::move(node));
  }

  /// The value where the condition is false, and where it is true.
  std::pair<Link, Link> add_branch(const Site& named, Link value, Link condition) {
    Node node;
    for (int side = 0; side < 2; ++side)
      node.outputs.push_back(lowering_.builder.add_hidden({site_.name}));
    Link if_true = value;
    if_true.variable = node.outputs[1];
    return {lowering_.add_step(named, Role::branch, {value, condition}, value, node), if_true};
  }

  Links add_arm(const char* label, Link pivot) {
    const int outer = std::exchange(lowering_.pivot, pivot.variable);
    Links outputs = lowering_.add_subgraph(site_, label, {});
    // An output may be a constant or an outer value, which would be live in both branches.
    for (Link& output : outputs) output = step(Role::pass, {output}, output);
    lowering_.pivot = outer;
    return outputs;
  }

  /// Runs `next(count, states)` while the count is below the limit, if there is one, and with
  /// `is_conditional` while the first state is true. It gives `count` results: the next states, and
  /// then tensors to collect. Returns the last states, and then a sequence for each of those.
  Links repeat(const Site& named, Link limit, Links states, bool is_conditional, size_t count,
               const std::function<Links(Link, Links)>& next) {
    const size_t state_count = states.size();
    ensure(count >= state_count, "its body must have at least {} outputs, but has {}", state_count,
           count);
    while (states.size() < count) states.push_back(step(Role::sequence_make, {}, a_sequence));
    states.push_back(constant(int64_t{0}, count_shape_));

    Node enter;
    enter.loop = std::to_string(states.back().variable);
    Links carried = states;
    for (size_t k = 0; k < states.size(); ++k) {
      carried[k].variable = lowering_.builder.add_hidden({site_.name});
      states[k] =
          step(Role::merge, {step(Role::enter, {states[k]}, {}, enter), carried[k]}, states[k]);
    }
    const Link goes_on =
        lowering_.add_step(named, Role::loop_test,
                           {is_conditional ? states[0] : constant(true), states.back(), limit});
    Links exits;
    for (Link& state : states) {
      const auto [leaving, staying] = add_branch(helper_, state, goes_on);
      exits.push_back(step(Role::exit, {leaving}, leaving));
      state = staying;
    }

    const int outer = std::exchange(lowering_.pivot, states.back().variable);
    Links results = next(states.back(), part_of(states, 0, state_count));
    for (size_t k = 0; k < count; ++k) {
      ensure(k < state_count ? are_alike(results[k], states[k]) &&
                                   (states[k].may_be_empty || !results[k].may_be_empty)
                             : results[k].is_tensor(),
             "output {} of its body is not of the kind that it needs: a tensor, a sequence or an "
             "optional",
             k);
      if (k >= state_count) results[k] = step(Role::sequence_insert, {states[k], results[k]});
    }
    results.push_back(step(Role::loop_count, {states.back()}));
    for (size_t k = 0; k < results.size(); ++k) {
      Node back_edge;
      back_edge.outputs = {carried[k].variable};
      step(Role::next_iteration, {results[k]}, {}, back_edge);
    }
    lowering_.pivot = outer;
    exits.pop_back();
    // A state that starts as an optional ends as whatever the body gives.
    for (size_t k = 0; k < state_count; ++k)
      if (exits[k].may_be_empty && !results[k].may_be_empty)
        exits[k] = step(Role::optional_get, {exits[k]}, results[k]);
    return exits;
  }

  /// `repeat` once for each position of the sequences among `inputs`. The body gets the states, and
  /// then the inputs with each sequence replaced by its element.
  Links for_each(const Site& named, const Links& states, const Links& inputs, size_t count,
                 const Body& next) {
    Links sequences;
    std::ranges::copy_if(inputs, std::back_inserter(sequences), &Link::is_sequence);
    const Link length = step(Role::sequence_length, sequences);
    return repeat(named, length, states, false, count, [&](Link position, Links all) {
      for (const Link& input : inputs)
        all.push_back(input.is_sequence ? step(Role::sequence_at, {input, position}) : input);
      return next(all);
    });
  }

  /// With a `length`, only that many positions are scanned, and the outputs are padded with zeros.
  Links scan(const Links& inputs, size_t scanned, const char* directions, Link length) {
    const std::vector<SavedValue>& outputs = site_.graph("body").saved->graph->outputs;
    const size_t state_count = inputs.size() - scanned;
    const Shape axes = per_operand(site_, "scan_input_axes", scanned);
    const Shape reversed = per_operand(site_, directions, scanned);
    Links sequences;
    for (size_t k = 0; k < scanned; ++k)
      sequences.push_back(
          unstack(inputs[state_count + k], {axes[k], true, reversed[k] != 0}, length));
    Links results =
        for_each(site_, part_of(inputs, 0, state_count), sequences, outputs.size(), body());
    const size_t stacked = results.size() - state_count;
    const Shape output_axes = per_operand(site_, "scan_output_axes", stacked);
    const Shape prepended = per_operand(site_, "scan_output_directions", stacked);
    for (size_t k = 0; k < stacked; ++k) {
      Link& result = results[state_count + k];
      result = stack(result, {output_axes[k], true, prepended[k] != 0},
                     element_of(state_count + k, state_count + k, output_axes[k]),
                     length.is_given() ? inputs.back() : Link{});
    }
    return results;
  }

  Link unstack(Link tensor, Node::Along along, Link length) {
    Node node;
    node.along = along;
    return step(Role::sequence_split, {tensor, length}, a_sequence, node);
  }

  /// What is declared of an output of the body, or failing that, what follows from the node's
  /// output that stacks it along an axis.
  SavedValue element_of(size_t inner, size_t outer, int64_t axis) const {
    const SavedGraph& body = *site_.graph("body").saved->graph;
    const auto found = body.declared.find(body.outputs[inner].name);
    SavedValue element = found != body.declared.end() ? found->second : SavedValue{};
    const SavedValue* whole = outer < site_.declared.size() ? site_.declared[outer] : nullptr;
    if (whole == nullptr) return element;
    if (!element.dtype) element.dtype = whole->dtype;
    const std::optional<int64_t> stacked = axis_within(axis, std::ssize(whole->size_names));
    if (!element.shape && stacked) {
      element.shape = whole->shape;
      element.shape->erase(element.shape->begin() + *stacked);
    }
    return element;
  }

  /// With no element to go by, the result is as declared, and open sizes are 0.
  Link stack(Link sequence, Node::Along along, const SavedValue& element, Link as_long_as = {}) {
    Node node;
    node.along = along;
    node.args.dtype = element.dtype;
    if (element.shape && element.shape->size() <= OD_MAX_RANK)
      for (int64_t& size : node.args.shape.emplace(*element.shape))
        size = std::max<int64_t>(size, 0);
    return step(Role::sequence_join, {sequence, as_long_as}, {}, node);
  }

  Lowering& lowering_;
  const Site& site_;
  Site helper_;  ///< With no op's name, so that only one of the nodes counts as the file's.
  Shape count_shape_;
};

}  // namespace

std::optional<Links> add_control_flow(Lowering& lowering, const Site& site, std::string_view type) {
  if (type == "If") return Flow(lowering, site).add_if();
  if (type == "Loop") return Flow(lowering, site).add_loop();
  if (type == "Scan") return Flow(lowering, site).add_scan();
  if (type == "SequenceMap") return Flow(lowering, site).add_sequence_map();
  return std::nullopt;
}

}  // namespace opdock::detail::onnx
