#include "bindings/stack.hpp"
#include "handles.hpp"

namespace opdock::java {
namespace {

Graph graph_of(JNIEnv* env, jobject handle) {
  bindings::check_stack();
  return std::get<Graph>(*resource_of(env, handle, "the graph"));
}

NamedTensors tensors_of(JNIEnv* env, jobjectArray names, jobjectArray handles) {
  NamedTensors tensors;
  const std::vector<std::string> labels = each_of(env, names, text_of);
  for (size_t k = 0; Tensor & tensor : each_of(env, handles, tensor_of))
    tensors.emplace(labels.at(k++), std::move(tensor));
  return tensors;
}

/// Hands a description to a Description.Builder, part by part.
class Describer {
 public:
  Describer(JNIEnv* env, jobject builder)
      : env_(env), builder_(builder), type_(env->GetObjectClass(builder)) {}

  void tell(const GraphDescription& found) {
    for (const int index : found.inputs) tell_variable("input", found.variables[index]);
    for (const int index : found.outputs) tell_variable("output", found.variables[index]);
    for (const GraphDescription::Obstacle& obstacle : found.obstacles)
      for (const std::string& node : obstacle.nodes)
        if (obstacle.is_needed) call("obstacle", "([B[B[B)V", node, obstacle.op, obstacle.reason);
    for (const auto& [node, text] : found.warnings) call("warning", "([B[B)V", node, text);
    for (const auto& [key, text] : found.metadata) call("metadata", "([B[B)V", key, text);
    for (const Plugin& plugin : found.plugins) call("plugin", "([B)V", plugin.name());
  }

 private:
  void tell_variable(const char* method, const GraphDescription::Variable& variable) {
    call(method, "([BI[J)V", variable.name, static_cast<jint>(variable.dtype.value_or(DType{})),
         variable.shape);
  }

  jobject argument(const std::string& text) { return bytes_of(env_, text); }
  jobject argument(const std::optional<Shape>& shape) {
    return shape ? longs_of(env_, *shape) : nullptr;
  }
  static jint argument(jint number) { return number; }

  void call(const char* name, const char* signature, const auto&... values) {
    jmethodID method = env_->GetMethodID(type_, name, signature);
    check(env_);
    env_->PushLocalFrame(sizeof...(values));
    check(env_);
    env_->CallVoidMethod(builder_, method, argument(values)...);
    check(env_);
    env_->PopLocalFrame(nullptr);
  }

  JNIEnv* env_;
  jobject builder_;
  jclass type_;
};

/// Loads a model, and tells `builder` its outline.
jlong open_graph(JNIEnv* env, const auto& source, jobject builder) {
  bindings::check_stack();
  const Graph graph = Graph::load(source);
  const GraphDescription outline = graph.outline();
  Describer(env, builder).tell(outline);
  int64_t weight_bytes = 0;
  for (const GraphDescription::Variable& variable : outline.variables)
    if (variable.value) weight_bytes += byte_count(*variable.value);
  return open(env, graph, weight_bytes);
}

}  // namespace

OPDOCK_NATIVE(jlong, loadGraph, jbyteArray path, jobject builder) {
  return guarded(
      env, [&] { return open_graph(env, std::filesystem::path(text_of(env, path)), builder); });
}

OPDOCK_NATIVE(jlong, readGraph, jbyteArray model, jobject builder) {
  return guarded(env, [&] {
    const std::string bytes = text_of(env, model);
    return open_graph(env, std::as_bytes(std::span(bytes)), builder);
  });
}

OPDOCK_NATIVE(void, describe, jobject handle, jobjectArray outputs, jobject builder) {
  guarded(env, [&] {
    const Graph graph = graph_of(env, handle);
    Describer(env, builder).tell(graph.describe(each_of(env, outputs, text_of)));
  });
}

OPDOCK_NATIVE(jlongArray, runGraph, jobject handle, jobjectArray input_names, jobjectArray inputs,
              jobjectArray output_names, jobjectArray outputs, jint threads, jboolean fuse,
              jlong max_bytes, jlong max_iterations, jlongArray seed, jdouble timeout_seconds) {
  return guarded(env, [&]() -> jlongArray {
    const Graph graph = graph_of(env, handle);
    RunOptions options{.outputs = each_of(env, output_names, text_of),
                       .fuse = fuse != JNI_FALSE,
                       .max_bytes = max_bytes,
                       .max_iterations = max_iterations,
                       .threads = threads};
    if (seed != nullptr) options.seed = static_cast<uint64_t>(integers_of(env, seed).at(0));
    if (timeout_seconds != std::numeric_limits<double>::infinity())
      options.deadline = detail::deadline_after(timeout_seconds);
    const NamedTensors given = tensors_of(env, input_names, inputs);
    if (outputs != nullptr) {
      graph.run_into(given, tensors_of(env, output_names, outputs), options);
      return nullptr;
    }
    const NamedTensors results = graph.run(given, options);
    std::vector<Tensor> ordered;
    ordered.reserve(options.outputs.size());
    for (const std::string& name : options.outputs) ordered.push_back(results.at(name));
    return open_tensors(env, ordered);
  });
}

}  // namespace opdock::java
