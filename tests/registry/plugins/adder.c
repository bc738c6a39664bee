/* A plugin whose op adds ADDEND. Macros give it the faults that suite.cmake lists. */
#include <dlfcn.h>
#include <fenv.h>
#include <opdock/abi.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#ifndef ADDEND
#define ADDEND 1
#endif
#ifndef KEYS
#define KEYS 2
#endif
#ifndef FLAGS
#define FLAGS 0
#endif
#ifndef NAME
#define NAME "adder"
#endif
#ifndef ABI
#define ABI OD_ABI_MAJOR, OD_ABI_MINOR
#endif

#if defined(CALLS_HELPER)
float helper_addend(void);
#elif defined(MAY_CALL_HELPER)
__attribute__((weak, visibility("default"))) float helper_addend(void);
#define helper_addend() (helper_addend ? helper_addend() : -1)
#elif defined(LOOKS_BESIDE)
/* The size of the file `beside` in the library's folder, if `dlopen` finds libhelper.so there too.
 */
static float helper_addend(void) {
  static const char anchor = 0;
  Dl_info self;
  char path[4096];
  struct stat status;
  void* helper = dlopen("$ORIGIN/libhelper.so", RTLD_NOW);
  if (helper == 0 || dlclose(helper) != 0 || dladdr(&anchor, &self) == 0) return -1;
  const int folder = (int)(strrchr(self.dli_fname, '/') - self.dli_fname);
  snprintf(path, sizeof path, "%.*s/beside", folder, self.dli_fname);
  return stat(path, &status) == 0 ? (float)status.st_size : -2;
}
#else
static float helper_addend(void) { return ADDEND; }
#endif

#ifdef CHANGES_ROUNDING
__attribute__((constructor)) static void change_rounding(void) { fesetround(FE_UPWARD); }
#endif

#ifdef STARTS_THREAD
/* Counts while the library is being loaded, and stops the process if a count is lost. */
static volatile long counted = 1;
static pthread_t counter;
static void* count(void* unused) {
  for (long own = 1; own < 3000000; ++own)
    if (counted++ != own) __builtin_trap();
  return unused;
}
__attribute__((constructor)) static void start(void) { pthread_create(&counter, 0, count, 0); }
__attribute__((destructor)) static void join(void) { pthread_join(counter, 0); }
#endif

static int add(const void* state, const void* const* in, void* out, int64_t first, int64_t n,
               od_run* run) {
  for (int64_t i = 0; i < n; ++i) ((float*)out)[i] = ((const float*)in[0])[i] + helper_addend();
  (void)state, (void)first, (void)run;
  return OD_OK;
}

static int make(const void* state, od_call* call) {
  (void)state;
  const od_value* x = call->inputs.data[0];
  const od_map kernel = {.size = sizeof kernel, .kernel = {.cost = 1}, .map = add};
  const od_ints shape = {x->shape, x->rank};
  return call->result(call, call->map(call, &kernel, call->inputs, OD_FLOAT32, shape));
}

static int list_ops(void* context, od_registrar* registrar) {
  (void)context;
  /* The second key is that of the one node in data/registry/abs.fb. */
  const od_key keys[] = {{OD_CUSTOM, 0}, {OD_TRANSFORM_SAME, 0}};
  const od_op op = {.size = sizeof op,
                    .flags = FLAGS,
                    .name = NAME,
                    .make = make,
                    .keys = keys,
                    .key_count = KEYS};
  const int status = registrar->add(registrar, &op);
#ifdef GIVES_UP
  if (status == OD_OK) return registrar->fail(registrar, "its licence has expired", 0, 0);
#endif
  return status;
}

OD_EXPORT const od_plugin opdock_plugin = {ABI, "adding", "1.0", list_ops, 0};
