#include "boundary.hpp"

namespace opdock::java {
namespace {

struct Pending {};

void raise(JNIEnv* env, const char* type, std::string_view message) noexcept try {
  jclass found = env->FindClass(type);
  check(env);
  jmethodID constructor = env->GetMethodID(found, "<init>", "([B)V");
  check(env);
  jobject exception = env->NewObject(found, constructor, bytes_of(env, message));
  check(env);
  env->Throw(static_cast<jthrowable>(exception));
} catch (...) {  // NOLINT(bugprone-empty-catch): the JVM's own OutOfMemoryError is pending.
}

template <class All, class Array, class Element>
All elements_of(JNIEnv* env, jobject array, void (JNIEnv::*read)(Array, jsize, jsize, Element*)) {
  const jsize count = env->GetArrayLength(static_cast<Array>(array));
  All all(count, {});
  (env->*read)(static_cast<Array>(array), 0, count, reinterpret_cast<Element*>(all.data()));
  return all;
}

}  // namespace

void check(JNIEnv* env) {
  if (env->ExceptionCheck() != JNI_FALSE) throw Pending{};
}

void report_exception(JNIEnv* env) noexcept {
  if (env->ExceptionCheck() != JNI_FALSE) return;
  try {
    throw;
  } catch (const OpNotFound& error) {
    raise(env, "org/opdock/OpNotFoundException", error.what());
  } catch (const Stopped& error) {
    raise(env, "org/opdock/StoppedException", error.what());
  } catch (const std::exception& error) {
    raise(env, "org/opdock/OpdockException", error.what());
  } catch (...) {
    raise(env, "org/opdock/OpdockException", "something that is not a std::exception was thrown");
  }
}

std::string text_of(JNIEnv* env, jobject bytes) {
  return elements_of<std::string>(env, bytes, &JNIEnv::GetByteArrayRegion);
}

Shape integers_of(JNIEnv* env, jobject longs) {
  return elements_of<Shape>(env, longs, &JNIEnv::GetLongArrayRegion);
}

std::vector<double> reals_of(JNIEnv* env, jobject doubles) {
  return elements_of<std::vector<double>>(env, doubles, &JNIEnv::GetDoubleArrayRegion);
}

jbyteArray bytes_of(JNIEnv* env, std::string_view text) {
  const auto count = static_cast<jsize>(text.size());
  jbyteArray array = env->NewByteArray(count);
  check(env);
  env->SetByteArrayRegion(array, 0, count, reinterpret_cast<const jbyte*>(text.data()));
  return array;
}

jlongArray longs_of(JNIEnv* env, const Shape& values) {
  const auto count = static_cast<jsize>(values.size());
  jlongArray array = env->NewLongArray(count);
  check(env);
  env->SetLongArrayRegion(array, 0, count, values.data());
  return array;
}

jfieldID field_of(JNIEnv* env, const char* type, const char* name, const char* signature) {
  jclass found = env->FindClass(type);
  check(env);
  jfieldID field = env->GetFieldID(found, name, signature);
  check(env);
  return field;
}

}  // namespace opdock::java
