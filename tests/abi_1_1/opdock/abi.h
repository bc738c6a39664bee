/* The C boundary between opdock and its plugins. C99; needs no library.
 *
 * A plugin exports one od_plugin named `opdock_plugin`, which lists ops. An op's `make` is its
 * factory. It sees the types, shapes and arguments of a call, and describes the work as views of
 * tensors and kernels over them. The host then owns memory, strides, casts, threads and fusion.
 * `make` must depend on the call alone, since the host may reuse its work for a like call.
 *
 * Versions: a struct that begins with `size` only ever grows at its end, and the others never
 * change. A host loads a plugin of its own major version and of any minor up to its own.
 * No exception or longjmp may cross this boundary. */
#ifndef OPDOCK_ABI_H
#define OPDOCK_ABI_H

/* NOLINTBEGIN(modernize-*, performance-enum-size, readability-identifier-naming): this is C. */
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define OD_EXPORT __attribute__((visibility("default")))

enum { OD_ABI_MAJOR = 1, OD_ABI_MINOR = 1 };

enum {
  OD_MAX_RANK = 32,
  OD_MAX_OPERANDS = 8, /* inputs of one map or fold kernel */
  OD_MAX_LANES = 1024, /* accumulators in one od_block */
  OD_MAX_FOLDED = 4096 /* elements per accumulator in one od_block */
};

/* What callbacks return. OD_DECLINE, from `make`, passes the call to the overridden op. */
enum { OD_OK = 0, OD_FAILED = 1, OD_DECLINE = 2 };

/* Element types, numbered as in ND4J's files. A bool is one byte, 0 or 1. */
enum {
  OD_BOOL = 1,
  OD_FLOAT16 = 3,
  OD_FLOAT32 = 5,
  OD_FLOAT64 = 6,
  OD_INT8 = 7,
  OD_INT16 = 8,
  OD_INT32 = 9,
  OD_INT64 = 10,
  OD_UINT8 = 11,
  OD_UINT16 = 12,
  OD_UINT32 = 13,
  OD_UINT64 = 14,
  OD_BFLOAT16 = 17
};

/* Categories, numbered as in ND4J's files. Those from 128 have no number there. */
enum {
  OD_TRANSFORM_FLOAT = 0,
  OD_TRANSFORM_SAME = 1,
  OD_TRANSFORM_BOOL = 2,
  OD_TRANSFORM_STRICT = 3,
  OD_TRANSFORM_ANY = 4,
  OD_REDUCE_FLOAT = 5,
  OD_REDUCE_SAME = 6,
  OD_REDUCE_LONG = 7,
  OD_REDUCE_BOOL = 8,
  OD_INDEX_REDUCE = 9,
  OD_SCALAR = 10,
  OD_SCALAR_BOOL = 11,
  OD_BROADCAST = 12,
  OD_BROADCAST_BOOL = 13,
  OD_PAIRWISE = 14,
  OD_PAIRWISE_BOOL = 15,
  OD_REDUCE3 = 16,
  OD_SUMMARY_STATS = 17,
  OD_AGGREGATE = 19,
  OD_RANDOM = 20,
  OD_CUSTOM = 21,
  OD_SCALAR_INT = 128,
  OD_BROADCAST_INT = 129,
  OD_PAIRWISE_INT = 130
};

/* The widest instructions that kernels may use. AVX2 includes FMA and F16C; AVX512 means F, BW, DQ
 * and VL. */
enum { OD_ISA_BASELINE = 0, OD_ISA_AVX2 = 1, OD_ISA_AVX512 = 2 };

typedef struct {
  const int64_t* data;
  int64_t count;
} od_ints;

/* In OD_CUSTOM the host replaces `number` with the hash of the op's name. */
typedef struct {
  int32_t category;
  int64_t number;
} od_key;

/* A tensor as `make` sees it: a layout with no elements yet. Strides count elements, and may be
 * zero or negative. The host owns it, until `make` returns. */
typedef struct {
  const int64_t* shape;
  const int64_t* strides;
  int32_t rank;
  int32_t dtype;
} od_value;

typedef struct {
  const od_value* const* data;
  int64_t count;
} od_values;

/* One value for a "{}" in an error message; `kind` says which member holds it. */
enum { OD_DETAIL_INTEGER, OD_DETAIL_REAL, OD_DETAIL_TEXT, OD_DETAIL_LIST };
typedef struct {
  int32_t kind;
  int64_t integer;
  double real;
  const char* text;
  od_ints list;
} od_detail;

/* The types of attributes. */
enum {
  OD_ATTRIBUTE_FLOAT = 1,    /* one double */
  OD_ATTRIBUTE_INTEGER = 2,  /* one int64_t */
  OD_ATTRIBUTE_TEXT = 3,     /* one od_text */
  OD_ATTRIBUTE_FLOATS = 4,   /* any number of doubles */
  OD_ATTRIBUTE_INTEGERS = 5, /* any number of int64_t */
  OD_ATTRIBUTE_TEXTS = 6,    /* any number of od_text */
  OD_ATTRIBUTE_TENSOR = 7,   /* one od_value */
  OD_ATTRIBUTE_BOOL = 8      /* one int64_t, which is 0 or 1 */
};

/* Any bytes, with no terminator. */
typedef struct {
  const char* data;
  int64_t size;
} od_text;

/* A named argument. Since ABI 1.1. */
typedef struct {
  const char* name;
  int32_t type;
  const void* data; /* `count` of what `type` says */
  int64_t count;
} od_attribute;

/* ---- Running ------------------------------------------------------------------------------- */

typedef struct od_run od_run;

/* Elementwise work that followed a task and that the task now does while its result is in cache.
 * For element i of the first written tensor, in column c of its last axis:
 *   v = result * scale[c] + shift[c] + residual[i];  v = v < low ? low : v > high ? high : v
 * The task stores v, then passes each finished stretch to `activate`, exactly once, from any
 * thread. `residual` and `activate` may be null. */
typedef struct {
  const float* scale;
  const float* shift;
  const float* residual;
  float low, high;
  int (*activate)(od_run* run, float* values, int64_t n);
} od_epilogue;

/* What a running kernel may ask of the host. Valid until the kernel returns. */
struct od_run {
  uint32_t size;
  /* The generator's root and node words, for a kernel flagged OD_DRAWS. */
  uint64_t seed[2];
  /* Non-null only for a task flagged OD_TAKES_EPILOGUE, and then only if there is one. */
  const od_epilogue* epilogue;
  /* Records a failure and returns OD_FAILED. Copies its arguments; the first failure wins. */
  int (*fail)(od_run* run, const char* message, const od_detail* details, int32_t count);
  /* Covers [0, n) with calls of `body`, on several threads if each gets `grain` items or more.
   * `worker` is below od_call.threads, and differs between calls that overlap in time. */
  int (*parallel_for)(od_run* run, int64_t n, int64_t grain,
                      int (*body)(void* context, int64_t begin, int64_t end, int32_t worker),
                      void* context);
};

/* Kernel flags. */
enum {
  OD_POSITIONAL = 1,      /* map, fold: it uses `first`, so elements come in row-major order */
  OD_DRAWS = 2,           /* map, task: it uses `seed`; the generator advances afterwards */
  OD_AFFINE = 4,          /* map: a * x + b of its first input x, the others being fixed */
  OD_AFFINE_SECOND = 8,   /* map: the same of its second input */
  OD_SUM = 16,            /* map: the sum of its two inputs */
  OD_CLAMP = 32,          /* map: its first input, limited to a range that the others may set */
  OD_TAKES_EPILOGUE = 64, /* task: it writes dense float32 first, and honours od_run.epilogue */
  OD_CHECKS = 128,        /* task: it fails on bad data, so it runs even if its result is unread */
  OD_PLAIN_STATE = 256    /* any, since ABI 1.1: set it through OD_STATE_BYTES */
};

/* A map's flags may hold one of these exact formulas, in the bits of OD_FORMULA. Since ABI 1.1. */
enum {
  OD_DIFFERENCE = 1 << 9,  /* x - y */
  OD_PRODUCT = 2 << 9,     /* x * y */
  OD_QUOTIENT = 3 << 9,    /* x / y */
  OD_MAGNITUDE = 4 << 9,   /* |x| */
  OD_SQUARE_ROOT = 5 << 9, /* sqrt(x) */
  OD_DEQUANTISED = 6 << 9, /* (x - y) * z, for 8-bit integers x and y */
  OD_FORMULA = 15 << 9
};

/* Flags for a kernel whose state owns nothing, and is equal to any with the same first n < 65536
 * bytes. The host may then reuse what the kernel computed earlier from the same constants. */
#define OD_STATE_BYTES(n) (OD_PLAIN_STATE | (uint32_t)(n) << 16)

/* What every kernel begins with. The host takes `state` over when it is given the kernel, even if
 * it then fails, and calls `destroy` (if set) before unloading the plugin. Kernels run on many
 * threads at once, so they must not change `state`. */
typedef struct {
  uint32_t flags;
  int32_t cost; /* time per element, in additions; it decides when threads pay */
  void* state;
  void (*destroy)(void* state);
} od_kernel;

/* Computes n contiguous elements, the first having row-major position `first`. `out` may equal one
 * of `in`, but never overlaps one in part. */
typedef int (*od_map_function)(const void* state, const void* const* in, void* out, int64_t first,
                               int64_t n, od_run* run);

/* An elementwise kernel. */
typedef struct {
  uint32_t size;
  od_kernel kernel;
  od_map_function map;
  od_map_function map_uniform; /* optional: the same, given one element of the last input */
} od_map;

/* Part of a reduction: n elements for each of `lanes` results. The first has position `first`
 * among all the elements of its result. Pitches count elements, and may be zero or negative. */
typedef struct {
  const void* const* in;
  const int64_t* pitch;
  int64_t first, n, lanes;
} od_block;

/* A reducing kernel. Accumulators for `lanes` results lie in one 64-byte aligned area, of
 * `accumulator_bytes` times `lanes` rounded up to 16, arranged as the kernel likes. The host cuts
 * long reductions into blocks and merges them as a balanced tree, whatever the thread count. */
typedef struct {
  uint32_t size;
  od_kernel kernel;
  int64_t accumulator_bytes;
  /* Both overwrite the accumulators; n may be 0. Element i of lane l of input k is at
   * in[k][l * pitch[k] + i] for `rows`, and at in[k][i * pitch[k] + l] for `columns`. */
  int (*rows)(const void* state, const od_block* block, void* accumulators, od_run* run);
  int (*columns)(const void* state, const od_block* block, void* accumulators, od_run* run);
  /* `later` covers the elements that follow those of `accumulators`. */
  int (*merge)(const void* state, void* accumulators, const void* later, int64_t lanes,
               od_run* run);
  /* Writes `lanes` contiguous results, each of `count` elements. */
  int (*finish)(const void* state, const void* accumulators, void* out, int64_t count,
                int64_t lanes, od_run* run);
} od_fold;

/* A kernel over whole tensors. It gets the address of the first element of each, laid out as its
 * od_value said. */
typedef struct {
  uint32_t size;
  od_kernel kernel;
  int (*run)(const void* state, const void* const* reads, void* const* writes, od_run* run);

  /* Optional, since ABI 1.1: the same for `count` rows from `first`, which lets the host run the
   * task tile by tile with its neighbours. A row is a position along axis 0, which the writes and
   * all but the first `whole_reads` reads must share. Those tensors' addresses, and that of an
   * epilogue's residual, are then of row `first`, and their other rows may not exist. */
  int (*run_rows)(const void* state, const void* const* reads, void* const* writes, int64_t first,
                  int64_t count, od_run* run);
  int64_t whole_reads;
  int64_t fewest_rows; /* with fewer in a call, it is slow */
} od_task;

/* ---- Preparing ----------------------------------------------------------------------------- */

typedef struct od_call od_call;

/* Call flags. */
enum {
  OD_AS_WRITTEN = 1 /* compute by the plain formula, not by a faster one that rounds differently */
};

/* What `invoke` gives an op besides its inputs. The members are as in od_call. Since ABI 1.1. */
typedef struct {
  uint32_t size;
  const od_value* scalar;
  const double* params;
  int64_t param_count;
  od_ints iargs, bargs, dargs, axes;
  const od_ints* shape;
  int32_t dtype;
  uint8_t keep_dims, all_distances;
  const od_attribute* attributes;
  int64_t attribute_count;
  int32_t output_count, opset;
} od_arguments;

/* One call of an op, valid until `make` returns. A function below that fails returns null or
 * OD_FAILED, having recorded why; `make` should then return OD_FAILED. Each passes on a null value
 * as a failure, so one check at the end of a sequence is enough. */
struct od_call {
  uint32_t size;
  int32_t isa;
  int32_t threads;
  od_key key;             /* the key under which the op was found */
  od_values inputs;       /* none is null, unless the op has the flag OD_OPTIONAL_INPUTS */
  const od_value* scalar; /* rank 0, or null */
  const double* params;
  int64_t param_count;
  od_ints iargs, bargs, dargs, axes;
  const od_ints* shape; /* the requested shape, or null */
  int32_t dtype;        /* the requested type, or 0 */
  uint8_t keep_dims, all_distances;

  /* Records a failure and returns OD_FAILED. Each "{}" in `message` takes the next detail. */
  int (*fail)(od_call* call, const char* message, const od_detail* details, int32_t count);
  /* The elements of a value, dense and converted to `dtype`: for values that decide shapes. The
   * work is then prepared for the very elements of the inputs that the value comes from. */
  const void* (*read)(od_call* call, const od_value* value, int32_t dtype);

  /* A dense copy of `elements`. */
  const od_value* (*constant)(od_call* call, int32_t dtype, od_ints shape, const void* elements);
  /* Dense, uninitialised and 64-byte aligned: a result for `copy` and `task`, or their scratch. */
  const od_value* (*allocate)(od_call* call, int32_t dtype, od_ints shape);
  /* The memory of `value`, as `layout` describes it, from `offset` elements of the layout's type
   * past its first. */
  const od_value* (*view)(od_call* call, const od_value* value, int64_t offset,
                          const od_value* layout);
  /* The same elements in row-major order: a view if the strides allow, else a copy. */
  const od_value* (*reshape)(od_call* call, const od_value* value, od_ints shape);
  /* `value` as `dtype`, and row-major if `dense`. Copies only if it has to. */
  const od_value* (*convert)(od_call* call, const od_value* value, int32_t dtype, int32_t dense);
  /* `value` with zeros around it; `widths` holds (before, after) for each axis. */
  const od_value* (*pad)(od_call* call, const od_value* value, const int64_t* widths);
  /* Undoes `pad`, for a kernel that can supply the zeros itself: fills in `widths` and returns the
   * value inside. If there is none to undo, the widths are 0 and the result is `value`. */
  const od_value* (*unpad)(od_call* call, const od_value* value, int64_t* widths);

  /* Work runs in the order of these calls. What depends on constants alone may be done once, ahead
   * of time, which is how weights get packed. */

  /* Converts and broadcasts `from` into `to`. */
  int (*copy)(od_call* call, const od_value* to, const od_value* from);
  /* Applies a kernel to inputs broadcast to `shape`. The host picks the result's strides. */
  const od_value* (*map)(od_call* call, const od_map* map, od_values inputs, int32_t dtype,
                         od_ints shape);
  /* Reduces inputs, broadcast together, over the axes whose bits are set. Those stay, of size 1. */
  const od_value* (*fold)(od_call* call, const od_fold* fold, od_values inputs, int32_t dtype,
                          uint32_t axes);
  /* Runs a kernel, unless everything in `writes` is empty. */
  int (*task)(od_call* call, const od_task* task, od_values reads, od_values writes);
  /* Makes `value` the op's next output. */
  int (*result)(od_call* call, const od_value* value);

  /* Since ABI 1.1. */

  uint32_t flags;
  /* Uninitialised, 64-byte aligned memory for `make`'s own work, until it returns. Unlike the heap,
   * it counts towards a run's memory limit. */
  void* (*scratch)(od_call* call, int64_t bytes);
  /* `convert`, for a result that is to be stored as `dtype`. If that is a half float, converting
   * the result or a view of it to another type within this call starts from the unrounded `value`.
   */
  const od_value* (*store_as)(od_call* call, const od_value* value, int32_t dtype);
  /* `allocate`, with the axes in the order that those of `model`, of the same rank, have in memory.
   * Channels-last data thus stays so. */
  const od_value* (*allocate_like)(od_call* call, const od_value* model, int32_t dtype,
                                   od_ints shape);

  int32_t output_count; /* how many outputs are wanted, or 0 for all; the host drops further ones */
  int32_t opset;        /* the version of the op's domain that the model asks for, or 0 */
  /* Whether a declared attribute was given or has a default. */
  int (*has_attribute)(od_call* call, const char* name);
  /* Its value as `type`: an integer also serves as a float, and a single value as a list. */
  const od_attribute* (*attribute)(od_call* call, const char* name, int32_t type);

  /* Adds the work of another op to this one's, and points `results` to its outputs. `name` must be
   * among the op's `uses`; an override's own name means the op beneath it, and need not be. A null
   * input is one left out. Null `arguments` pass on this call's own. */
  int (*invoke)(od_call* call, const char* name, od_values inputs, const od_arguments* arguments,
                od_values* results);
  /* As `result`, for an output whose size depends on elements: it is the first `count` positions of
   * `value` along `axis`. `count` is one int64 that the op's work computes. */
  int (*result_up_to)(od_call* call, const od_value* value, int32_t axis, const od_value* count);
  /* Undoes a map of some `formula`, for a kernel that can work from that map's inputs. Formula 0
   * undoes the copy that `reshape` makes of repeated elements. `inputs` gets views in which the
   * elements lie as in `value`, though one axis may be split into several; or none, if `value` does
   * not view the result of such a step. */
  int (*unmap)(od_call* call, const od_value* value, uint32_t formula, od_values* inputs);
  /* Whether a value is a constant, such as a saved weight, or a view of one. Work on those is done
   * only once. What this call's own kernels compute does not count. */
  int (*is_constant)(od_call* call, const od_value* value);
};

/* ---- Registering --------------------------------------------------------------------------- */

/* Op flags. */
enum {
  OD_OVERRIDES = 1,      /* it may take a key or name that another op holds */
  OD_UPDATES_INPUTS = 2, /* it writes into its inputs */
  /* Since ABI 1.1. */
  OD_OPTIONAL_INPUTS = 4, /* it takes null for an input that is left out */
  OD_ANY_ATTRIBUTES = 8,  /* if it declares no attribute, it takes whichever it asks for */
  OD_ALL_AS_FLOATS = 16,  /* its integer and bool attributes count among the float arguments */
  OD_SLOW_FACTORY = 32    /* `make` is slow, so the host keeps its work for more calls */
};

/* Whether a call must give an attribute. */
enum { OD_DEFAULTED = 0, OD_REQUIRED = 1, OD_OPTIONAL = 2 };

/* An attribute of an op. A call may also give it by position: the float, integer and bool
 * attributes are, in order, its `params`, `iargs` and `bargs`, and a list of numbers is the rest of
 * its kind. The op finds the value in both places. Since ABI 1.1. */
typedef struct {
  od_attribute attribute; /* with its default, if it is OD_DEFAULTED, as a tensor cannot be */
  int32_t need;
} od_declaration;

/* The host copies what this points to, and takes `state` over even if it refuses the op. */
typedef struct {
  uint32_t size;
  uint32_t flags;
  const char* name;
  int (*make)(const void* state, od_call* call);
  const od_key* keys; /* none: OD_CUSTOM alone */
  int64_t key_count;
  /* Optional from here on. */
  const char* doc;     /* one line */
  const char* params;  /* "low=0,high=1" */
  const char* aliases; /* further names, separated by commas */
  const char* samples; /* valid calls for `opdock check`, one a line; see plugins/README.md */
  uint32_t weights;    /* a bit for each input that a model would hold constant */
  void* state;
  void (*destroy)(void* state);
  /* Since ABI 1.1. An override that declares no attribute has those of the op beneath it. */
  const od_declaration* attributes;
  int64_t attribute_count;
  const char* uses; /* the ops that it may invoke, separated by commas; "*" for any */
} od_op;

typedef struct od_registrar od_registrar;
struct od_registrar {
  uint32_t size;
  int (*add)(od_registrar* registrar, const od_op* op);
  int (*fail)(od_registrar* registrar, const char* message, const od_detail* details,
              int32_t count);
};

typedef struct {
  uint16_t abi_major, abi_minor;
  const char* name;
  const char* version;
  /* Lists the ops. Unless it and every `add` succeed, none is registered. */
  int (*ops)(void* context, od_registrar* registrar);
  void* context;
} od_plugin;

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*, performance-enum-size, readability-identifier-naming) */

#endif
