// Guessing which of a saved graph's variables its author meant as the outputs.
#include "formats/samediff/guess_outputs.hpp"

#include <algorithm>

#include "graph/loops.hpp"

namespace opdock::detail::samediff {
namespace {

using Role = Node::Role;
using Kind = Variable::Kind;

/// A flag for each variable.
using Marks = std::vector<bool>;

bool mentions(std::string_view text, std::initializer_list<std::string_view> parts) {
  return std::ranges::any_of(
      parts, [&](std::string_view part) { return text.find(part) != std::string_view::npos; });
}

class Guesser {
 public:
  Guesser(const Model& model, const Training& training)
      : model_(model), training_(training), consumers_(model.variables.size()) {
    for (const Node& node : model.nodes)
      for (const auto* uses : {&node.inputs, &node.controls})
        for (const int variable : *uses) consumers_[variable].push_back(&node);
  }

  std::vector<int> outputs() {
    std::vector<int> unwanted = training_.losses;
    std::vector<int> inner;
    for (const Node& node : model_.nodes) {
      // Java leaves a counter in each loop that nothing uses: a merge that is its own input.
      if (node.role == Role::merge && std::ranges::count(node.inputs, node.outputs[0]) > 0)
        unwanted.push_back(node.outputs[0]);
      if (node.role == Role::branch || node.role == Role::enter ||
          node.role == Role::next_iteration)
        inner.insert(inner.end(), node.outputs.begin(), node.outputs.end());
    }
    left_out_ = downstream(unwanted);
    may_be_dead_ = downstream(inner, [](const Node& node) {
      return node.role != Role::merge && node.role != Role::exit;
    });
    for (const int index : inside_loops()) may_be_dead_[index] = true;
    if (!training_.losses.empty()) leave_out_training();
    const std::vector<int> results = unconsumed(Kind::computed);
    return results.empty() ? unconsumed(Kind::constant) : without_leftovers(results);
  }

 private:
  /// The variables for which `holds(index)`.
  std::vector<int> all_where(const auto& holds) const {
    std::vector<int> found;
    for (int index = 0; index < std::ssize(model_.variables); ++index)
      if (holds(index)) found.push_back(index);
    return found;
  }

  /// `pending`, and what lies downstream of it by way of nodes that `passes` accepts.
  Marks downstream(std::vector<int> pending, const auto& passes) const {
    Marks reached(model_.variables.size());
    std::vector<bool> visited(model_.nodes.size());
    while (!pending.empty()) {
      const int variable = pending.back();
      pending.pop_back();
      if (reached[variable]) continue;
      reached[variable] = true;
      for (const Node* node : consumers_[variable]) {
        if (visited[node - model_.nodes.data()] || !passes(*node)) continue;
        visited[node - model_.nodes.data()] = true;
        pending.insert(pending.end(), node->outputs.begin(), node->outputs.end());
      }
    }
    return reached;
  }

  Marks downstream(const std::vector<int>& starts) const {
    return downstream(starts, [](const Node& /*node*/) { return true; });
  }

  /// `ends`, and all that they depend on.
  Marks upstream(const std::vector<int>& ends) const {
    Marks reached(model_.variables.size());
    for (const int end : ends) reached[end] = true;
    const std::vector<bool> needed = needed_nodes(model_, ends);
    for (size_t index = 0; index < needed.size(); ++index)
      if (needed[index])
        for (const int input : model_.nodes[index].inputs) reached[input] = true;
    return reached;
  }

  /// The variables that lie after more enters than exits.
  std::vector<int> inside_loops() const {
    std::vector<int> depths(model_.variables.size());
    std::vector<int> pending = all_where([](int /*index*/) { return true; });
    while (!pending.empty()) {
      const int variable = pending.back();
      pending.pop_back();
      for (const Node* node : consumers_[variable]) {
        const int depth =
            depths[variable] + (node->role == Role::enter) - (node->role == Role::exit);
        if (depth <= depths[node->outputs[0]] || depth > most_loop_depth) continue;
        for (const int output : node->outputs) depths[output] = depth;
        pending.insert(pending.end(), node->outputs.begin(), node->outputs.end());
      }
    }
    return all_where([&](int index) { return depths[index] > 0; });
  }

  DType type_of(int index) const { return model_.variables[index].dtype.value_or(DType{}); }

  bool is_placeholder(int index) const { return model_.variables[index].kind == Kind::placeholder; }

  const Node* producer(int index) const {
    const int node = model_.variables[index].producer;
    return node < 0 ? nullptr : &model_.nodes[node];
  }

  bool is_consumed(int index) const {
    return std::ranges::any_of(consumers_[index],
                               [&](const Node* node) { return !left_out_[node->outputs[0]]; });
  }

  std::vector<int> unconsumed(Kind kind) const {
    return all_where([&](int index) {
      const Variable& variable = model_.variables[index];
      const auto named = model_.by_name.find(variable.name);
      return variable.kind == kind && !variable.name.empty() && !is_consumed(index) &&
             !left_out_[index] && !may_be_dead_[index] && named != model_.by_name.end() &&
             named->second == index;
    });
  }

  /// Java names a result after its op unless told otherwise: "log", "log_2" or "split:1".
  bool has_default_name(int index) const {
    const std::string& label = model_.variables[index].name;
    const Node* node = producer(index);
    return node != nullptr && label.starts_with(node->op_name) &&
           label.find_first_not_of("_:0123456789", node->op_name.size()) == std::string::npos;
  }

  /// The results of nodes that take weights: trainable ones, or if all are frozen any float arrays.
  Marks layers() const {
    const auto is_float_array = [&](int k) {
      const Variable& v = model_.variables[k];
      return v.kind == Kind::constant && v.value && is_float(v.value->dtype()) &&
             v.value->size() > 1;
    };
    Marks marks(model_.variables.size());
    for (const int index :
         training_.weights.empty() ? all_where(is_float_array) : training_.weights)
      for (const Node* node : consumers_[index]) marks[node->outputs[0]] = true;
    return marks;
  }

  /// Placeholders that reach a loss, but neither a layer nor a prediction: what a loss op takes, or
  /// what also serves a result. Of several, some may be masks, so only those named as labels count.
  std::vector<int> labels(const Marks& feeds_layer, const Marks& features,
                          const Marks& feeds_loss) const {
    const Marks feeds_result = upstream(all_where([&](int k) {
      return producer(k) != nullptr && consumers_[k].empty() && !left_out_[k] && !feeds_loss[k];
    }));
    const auto is_loss_op = [](const Node* node) { return mentions(node->op_name, {"_loss"}); };
    const Marks feeds_prediction = upstream(all_where([&](int k) {
      return features[k] && feeds_loss[k] &&
             (feeds_result[k] || std::ranges::any_of(consumers_[k], is_loss_op));
    }));
    std::vector<int> found = all_where([&](int k) {
      return is_placeholder(k) && feeds_loss[k] && !feeds_layer[k] && !feeds_prediction[k];
    });
    if (found.size() > 1)
      std::erase_if(found, [&](int k) {
        const std::string& label = model_.variables[k].name;
        return label != "y" && !mentions(label, {"label", "Label", "target", "Target", "y_true"});
      });
    return found;
  }

  /// A loss that was written by hand has only its last step marked. The rest is found from its
  /// labels.
  void leave_out_training() {
    const Marks is_layer = layers();
    const Marks feeds_layer = upstream(all_where([&](int k) { return is_layer[k]; }));
    const Marks features =
        downstream(all_where([&](int k) { return is_placeholder(k) && feeds_layer[k]; }));
    const Marks feeds_loss = upstream(training_.losses);
    if (all_where([&](int k) { return features[k] && feeds_loss[k]; }).empty()) return;

    // Penalties on the weights, and steps that prepare labels, depend on no feature.
    const Marks labelled = downstream(labels(feeds_layer, features, feeds_loss));
    for (const int index : all_where([&](int k) {
           return labelled[k] || (feeds_loss[k] && !features[k] && producer(k) != nullptr);
         }))
      left_out_[index] = true;
    leave_out_logarithms(feeds_loss, labelled);
  }

  /// Between a prediction and its label, a cross entropy has a logarithm, and perhaps a clip or a
  /// shift before that. Steps that the author named are kept.
  void leave_out_logarithms(const Marks& feeds_loss, const Marks& labelled) {
    const auto is_unnamed = [&](int index, std::initializer_list<std::string_view> ops) {
      return feeds_loss[index] && has_default_name(index) &&
             std::ranges::count(ops, producer(index)->op_name) > 0;
    };
    const auto meets_label = [&](const Node* node) { return labelled[node->outputs[0]]; };
    std::vector<int> pending = all_where([&](int k) {
      return is_unnamed(k, {"log", "neg"}) && std::ranges::any_of(consumers_[k], meets_label);
    });
    while (!pending.empty()) {
      const int index = pending.back();
      pending.pop_back();
      if (left_out_[index] || is_consumed(index) ||
          !is_unnamed(index, {"log", "neg", "add_scalar", "rsub_scalar", "ClipByValue"}))
        continue;
      left_out_[index] = true;
      const std::vector<int>& inputs = producer(index)->inputs;
      pending.insert(pending.end(), inputs.begin(), inputs.end());
    }
  }

  /// Importers leave unused sizes and axes behind: integers with default names, which depend on no
  /// input's elements. They are dropped if a float result has a name of its own.
  std::vector<int> without_leftovers(std::vector<int> results) const {
    const auto is_named_float = [&](int index) {
      return !has_default_name(index) && is_float(type_of(index));
    };
    if (std::ranges::none_of(results, is_named_float)) return results;
    const auto reads_elements = [](const Node& node) {
      return node.op_name != "shape_of" && node.op_name != "rank" && node.op_name != "size";
    };
    const Marks varies =
        downstream(all_where([&](int k) { return is_placeholder(k); }), reads_elements);
    std::erase_if(results, [&](int index) {
      return has_default_name(index) && is_integer(type_of(index)) && !varies[index];
    });
    return results;
  }

  const Model& model_;
  const Training& training_;
  std::vector<std::vector<const Node*>> consumers_;
  Marks left_out_, may_be_dead_;
};

}  // namespace

std::vector<int> guess_outputs(const Model& model, const Training& training) {
  return Guesser(model, training).outputs();
}

}  // namespace opdock::detail::samediff
