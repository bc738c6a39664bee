/* A plugin in plain C. It needs only abi.h: cc -O3 -shared -fPIC halve.c -o libplain.so */
#include <opdock/abi.h>

/* The kernel sees contiguous float32. Strides, casts, threads and fusion are the host's work. */
static int halve(const void* state, const void* const* in, void* out, int64_t first, int64_t n,
                 od_run* run) {
  const float* x = in[0];
  float* y = out;
  for (int64_t i = 0; i < n; ++i) y[i] = x[i] / 2;
  (void)state, (void)first, (void)run;
  return OD_OK;
}

/* The factory checks a call and describes its work. */
static int make_halve(const void* state, od_call* call) {
  (void)state;
  if (call->inputs.count != 1) {
    const od_detail count = {.kind = OD_DETAIL_INTEGER, .integer = call->inputs.count};
    return call->fail(call, "takes 1 input, but got {}", &count, 1);
  }
  const od_value* input = call->inputs.data[0];
  const od_ints shape = {input->shape, input->rank};
  const od_value* x = call->convert(call, input, OD_FLOAT32, 0);
  const od_map kernel = {.size = sizeof kernel, .kernel = {.cost = 1}, .map = halve};
  return call->result(call, call->map(call, &kernel, (od_values){&x, 1}, OD_FLOAT32, shape));
}

static int list_ops(void* context, od_registrar* registrar) {
  (void)context;
  const od_op op = {
      .size = sizeof op, .name = "plain.halve", .make = make_halve, .doc = "x / 2, as float32"};
  return registrar->add(registrar, &op);
}

OD_EXPORT const od_plugin opdock_plugin = {
    .abi_major = 1, .abi_minor = 0, .name = "plain", .version = "1.0", .ops = list_ops};
