// The registry and its ops.
#include <opdock/legacy_op_mapper.hpp>
#include <opdock/runtime.hpp>

#include "bindings/stack.hpp"
#include "handles.hpp"

namespace opdock::java {
namespace {

OpClass op_of(JNIEnv* env, jobject handle) {
  return std::get<OpClass>(*resource_of(env, handle, "the op"));
}

Attribute attribute_of(JNIEnv* env, AttributeType type, jobject value) {
  switch (type) {
    case AttributeType::real: return reals_of(env, value).at(0);
    case AttributeType::integer:
    case AttributeType::boolean: return integers_of(env, value).at(0);
    case AttributeType::text: return text_of(env, value);
    case AttributeType::reals: return reals_of(env, value);
    case AttributeType::integers: return integers_of(env, value);
    case AttributeType::texts: return each_of(env, value, text_of);
    case AttributeType::tensor: break;
  }
  return tensor_of(env, value);
}

void set_member(Args& args, std::string_view name, const Attribute& value) {
  const auto integer = [&] { return std::get<int64_t>(value); };
  const auto list = [&]() -> const Shape& { return std::get<Shape>(value); };
  if (name == "scalar") {
    const double* real = std::get_if<double>(&value);
    args.scalar = real != nullptr ? Scalar(*real) : integer();
  }
  if (name == "params") args.params = std::get<std::vector<double>>(value);
  if (name == "iargs") args.iargs = list();
  if (name == "bargs") args.bargs.assign(list().begin(), list().end());
  if (name == "dargs")
    for (const int64_t code : list()) args.dargs.push_back(static_cast<DType>(code));
  if (name == "axes") args.axes = list();
  if (name == "keep_dims") args.keep_dims = integer() != 0;
  if (name == "all_distances") args.all_distances = integer() != 0;
  if (name == "shape") args.shape = list();
  if (name == "dtype") args.dtype = static_cast<DType>(integer());
  if (name == "seed") args.seed = static_cast<uint64_t>(integer());
  if (name == "threads") args.threads = static_cast<int>(integer());
  if (name == "outputs") args.outputs = static_cast<int>(integer());
  if (name == "opset") args.opset = static_cast<int>(integer());
}

/// From an array of Args.Entry.
Args args_of(JNIEnv* env, jobjectArray entries) {
  constexpr const char* entry_class = "org/opdock/Args$Entry";
  static jfieldID name_field = field_of(env, entry_class, "name", "[B");
  static jfieldID type_field = field_of(env, entry_class, "type", "I");
  static jfieldID value_field = field_of(env, entry_class, "value", "Ljava/lang/Object;");
  static jfieldID is_attribute_field = field_of(env, entry_class, "isAttribute", "Z");
  Args args;
  for_each(env, entries, [&](jobject entry) {
    jobject name = env->GetObjectField(entry, name_field);
    jobject value = env->GetObjectField(entry, value_field);
    const Attribute held =
        attribute_of(env, AttributeType{env->GetIntField(entry, type_field)}, value);
    if (env->GetBooleanField(entry, is_attribute_field) != JNI_FALSE) {
      args.attributes[text_of(env, name)] = held;
    } else {
      set_member(args, text_of(env, name), held);
    }
    env->DeleteLocalRef(name);
    env->DeleteLocalRef(value);
  });
  return args;
}

/// A view that also keeps a Java object reachable. Only Java's threads free tensors, so the deleter
/// can get a JNIEnv.
Tensor holding(JNIEnv* env, jobject object, const Tensor& tensor) {
  JavaVM* machine = nullptr;
  env->GetJavaVM(&machine);
  const auto release = [machine, tensor](jobject held) {
    void* current = nullptr;
    if (machine->GetEnv(&current, JNI_VERSION_10) == JNI_OK)
      static_cast<JNIEnv*>(current)->DeleteGlobalRef(held);
  };
  return Tensor::borrow(tensor.data(), tensor.dtype(), tensor.shape(), tensor.strides(),
                        {env->NewGlobalRef(object), release});
}

jbyteArray text_about(JNIEnv* env, jobject handle, const std::string& (OpClass::*part)() const) {
  return guarded(env, [&] { return bytes_of(env, (op_of(env, handle).*part)()); });
}

}  // namespace

OPDOCK_NATIVE(void, start) {
  guarded(env, [] { default_registry(); });
}

OPDOCK_NATIVE(jstring, version) { return env->NewStringUTF(OPDOCK_VERSION); }

OPDOCK_NATIVE(jint, threads) { return guarded(env, threads); }

OPDOCK_NATIVE(void, setThreads, jint count) {
  guarded(env, [&] { set_threads(count); });
}

OPDOCK_NATIVE(jbyteArray, loadPlugin, jbyteArray path) {
  return guarded(env,
                 [&] { return bytes_of(env, default_registry().load(text_of(env, path)).name()); });
}

OPDOCK_NATIVE(jlong, opAt, jint category, jlong number) {
  return guarded(env, [&] {
    return open(env, LegacyOpMapper::get_legacy_op_class_for_id(Category{category}, number));
  });
}

OPDOCK_NATIVE(jlong, opNamed, jbyteArray name) {
  return guarded(env, [&] { return open(env, detail::op_named(text_of(env, name))); });
}

OPDOCK_NATIVE(jlongArray, opKey, jobject handle) {
  return guarded(env, [&] {
    const OpClass op = op_of(env, handle);
    return longs_of(env, {static_cast<int64_t>(op.category()), op.number()});
  });
}

OPDOCK_NATIVE(jbyteArray, opName, jobject op) { return text_about(env, op, &OpClass::name); }
OPDOCK_NATIVE(jbyteArray, opDoc, jobject op) { return text_about(env, op, &OpClass::doc); }
OPDOCK_NATIVE(jbyteArray, opParams, jobject op) { return text_about(env, op, &OpClass::params); }

OPDOCK_NATIVE(jbyteArray, opPlugin, jobject op) {
  return guarded(env, [&] { return bytes_of(env, op_of(env, op).plugin().name()); });
}

OPDOCK_NATIVE(jlongArray, runOp, jobject handle, jobjectArray entries, jobjectArray inputs,
              jobjectArray outputs) {
  return guarded(env, [&]() -> jlongArray {
    bindings::check_stack();
    const OpClass op = op_of(env, handle);
    Args args = args_of(env, entries);
    std::vector<Tensor> given;
    int64_t position = 0;
    for_each(env, inputs, [&](jobject input) {
      input != nullptr ? given.push_back(tensor_of(env, input))
                       : args.absent_inputs.push_back(position);
      ++position;
    });
    if (outputs == nullptr) {
      std::vector<Tensor> results = op.run(given, args);
      if (op.updates_inputs())  // The results may lie in the inputs' buffers.
        for (Tensor& result : results) result = holding(env, inputs, result);
      return open_tensors(env, results);
    }
    const auto targets = each_of(env, outputs, tensor_of);
    if (args.outputs == 0) args.outputs = static_cast<int>(targets.size());
    op.run_into(given, targets, args);
    return nullptr;
  });
}

}  // namespace opdock::java
