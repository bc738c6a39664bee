#include "handles.hpp"

#include <atomic>
#include <mutex>
#include <unordered_map>

namespace opdock::java {
namespace {

struct Entry {
  std::shared_ptr<const Resource> resource;
  int64_t bytes = 0;
};

struct alignas(64) Shard {
  std::mutex mutex;
  std::unordered_map<jlong, Entry> entries;
};

Shard& shard_of(jlong number) {
  constexpr uint64_t count = 64;
  static auto* const shards = new Shard[count];  // Daemon threads run on while the process exits.
  return shards[static_cast<uint64_t>(number) % count];
}

std::atomic<jlong> last_number = 0;

// The collector cannot see native memory, so unclosed handles could fill the machine before it
// runs. It is asked to run when open handles hold much more than they are known to need. That is
// what they held at the last request, less what proved to be garbage. So a program that closes its
// handles causes a collection only when its peak doubles.
std::atomic<int64_t> open_bytes = 0;
std::atomic<int64_t> needed_bytes = 0;
std::atomic<int64_t> tolerated_bytes = 64 << 20;

void collect_garbage(JNIEnv* env) {
  jclass native = env->FindClass("org/opdock/Native");
  check(env);
  jmethodID method = env->GetStaticMethodID(native, "collectGarbage", "()J");
  check(env);
  tolerated_bytes = env->CallStaticLongMethod(native, method);
  check(env);
}

void note_opened(JNIEnv* env, int64_t bytes) {
  const int64_t earlier = open_bytes.load();
  int64_t needed = needed_bytes.load();
  if (earlier - needed > std::max(needed, tolerated_bytes.load()) &&
      needed_bytes.compare_exchange_strong(needed, earlier))
    collect_garbage(env);
  open_bytes += bytes;
}

void note_closed(int64_t bytes, bool is_garbage) {
  open_bytes -= bytes;
  if (is_garbage) needed_bytes = std::max<int64_t>(needed_bytes - bytes, 0);
}

}  // namespace

jlong open(JNIEnv* env, Resource resource, int64_t bytes) {
  constexpr int64_t bookkeeping_bytes = 400;
  Entry entry{std::make_shared<const Resource>(std::move(resource)), bytes + bookkeeping_bytes};
  note_opened(env, entry.bytes);
  const jlong number = ++last_number;
  Shard& shard = shard_of(number);
  const std::scoped_lock lock(shard.mutex);
  shard.entries.emplace(number, std::move(entry));
  return number;
}

jlong open_tensor(JNIEnv* env, const Tensor& tensor) {
  return open(env, tensor, byte_count(tensor));
}

jlongArray open_tensors(JNIEnv* env, const std::vector<Tensor>& tensors) {
  Shape numbers;
  for (const Tensor& tensor : tensors) numbers.push_back(open_tensor(env, tensor));
  return longs_of(env, numbers);
}

std::shared_ptr<const Resource> resource_of(JNIEnv* env, jobject handle, const char* what) {
  static jfieldID field = field_of(env, "org/opdock/Handle", "number", "J");
  ensure(handle != nullptr, "{} is null", what);
  const jlong number = env->GetLongField(handle, field);
  Shard& shard = shard_of(number);
  const std::scoped_lock lock(shard.mutex);
  const auto found = shard.entries.find(number);
  ensure(found != shard.entries.end(), "{} is used after it was closed", what);
  return found->second.resource;
}

OPDOCK_NATIVE(void, close, jlong number, jboolean is_garbage) {
  guarded(env, [&] {
    Shard& shard = shard_of(number);
    std::unique_lock lock(shard.mutex);
    const auto closed = shard.entries.extract(number);  // Freed after the lock is released.
    lock.unlock();
    if (closed) note_closed(closed.mapped().bytes, is_garbage != JNI_FALSE);
  });
}

}  // namespace opdock::java
