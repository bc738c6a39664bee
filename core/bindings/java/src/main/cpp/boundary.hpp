// What every native method does with its arguments and its failures. Text crosses as UTF-8 bytes,
// since JNI's own encoding is not quite UTF-8.
#pragma once

#include <jni.h>

#include <opdock/message.hpp>
#include <vector>

/// Defines a method of org.opdock.Native, with `env` as its JNIEnv.
#define OPDOCK_NATIVE(Result, name, ...)                             \
  extern "C" JNIEXPORT Result JNICALL Java_org_opdock_Native_##name( \
      [[maybe_unused]] JNIEnv* env, jclass /*type*/ __VA_OPT__(, ) __VA_ARGS__)

namespace opdock::java {

using detail::ensure;

/// Unwinds to `guarded` if a Java exception is pending.
void check(JNIEnv* env);

/// Makes the exception in flight a pending Java exception.
void report_exception(JNIEnv* env) noexcept;

/// Runs `work`, letting no C++ exception out.
template <class Work>
auto guarded(JNIEnv* env, const Work& work) noexcept {
  try {
    return work();
  } catch (...) {
    report_exception(env);
    return decltype(work())();
  }
}

std::string text_of(JNIEnv* env, jobject bytes);
Shape integers_of(JNIEnv* env, jobject longs);
std::vector<double> reals_of(JNIEnv* env, jobject doubles);

jbyteArray bytes_of(JNIEnv* env, std::string_view text);
jlongArray longs_of(JNIEnv* env, const Shape& values);

/// Calls `visit(element)` for each element of an array of objects.
void for_each(JNIEnv* env, jobject objects, const auto& visit) {
  auto* const array = static_cast<jobjectArray>(objects);
  for (jsize i = 0, count = env->GetArrayLength(array); i < count; ++i) {
    jobject element = env->GetObjectArrayElement(array, i);
    visit(element);
    env->DeleteLocalRef(element);
  }
}

template <class T>
std::vector<T> each_of(JNIEnv* env, jobject objects, T (*convert)(JNIEnv*, jobject)) {
  std::vector<T> all;
  for_each(env, objects, [&](jobject element) { all.push_back(convert(env, element)); });
  return all;
}

/// A field of one of our classes.
jfieldID field_of(JNIEnv* env, const char* type, const char* name, const char* signature);

}  // namespace opdock::java
