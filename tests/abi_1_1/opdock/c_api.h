/* opdock for programs in C99, and for languages that call C. Link libopdock_c.
 *
 * - A function that can fail returns a status. On failure it sets the handles that it was to give
 *   to null, and opdock_last_error says why. No exception leaves it.
 * - Free each handle once, with its own function. Freeing null does nothing, and an accessor gives
 *   0 or null for it. What an accessor points to lasts as long as the handle.
 * - Any number of threads may use a handle at once. Arguments are not used after a call returns,
 *   unless it says so.
 * - A struct of options begins with its `size`, and later releases only add members at its end. A
 *   member that is zero has its default, and a null pointer to the struct means all defaults.
 *
 * Element types (OD_FLOAT32), categories (OD_TRANSFORM_STRICT), od_ints and od_attribute are those
 * of abi.h. */
#ifndef OPDOCK_C_API_H
#define OPDOCK_C_API_H

/* NOLINTBEGIN(modernize-*): this is C. */
#include <opdock/abi.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum {
  OPDOCK_OK = 0,
  OPDOCK_FAILED = 1,
  OPDOCK_NOT_FOUND = 2, /* a lookup found no op */
  OPDOCK_STOPPED = 3    /* a run's time was up */
} opdock_status;

/* The message of this thread's last failure, until its next. It is empty before the first. */
OD_EXPORT const char* opdock_last_error(void);

/* "MAJOR.MINOR.PATCH". */
OD_EXPORT const char* opdock_version(void);

/* Sets the most threads that one op uses, from 1 to 1024. */
OD_EXPORT opdock_status opdock_set_threads(int32_t count);

/* Adds a plugin's ops to the standard ones, for the whole process. Loading it again does nothing.
 * Ops and graphs that were obtained earlier do not see it. */
OD_EXPORT opdock_status opdock_load_plugin(const char* path);

/* ---- Tensors ------------------------------------------------------------------------------- */

/* A typed, strided view of memory. Strides count elements, and may be zero or negative. */
typedef struct opdock_tensor opdock_tensor;

/* A row-major tensor of zeros. */
OD_EXPORT opdock_status opdock_tensor_zeros(int32_t dtype, int32_t rank, const int64_t* shape,
                                            opdock_tensor** tensor);

/* The caller's memory, which is aligned to its type and must outlive the tensor. Null strides mean
 * row-major. No op writes to memory that is borrowed as const. A bool is 0 or 1. */
OD_EXPORT opdock_status opdock_tensor_borrow(void* data, int32_t dtype, int32_t rank,
                                             const int64_t* shape, const int64_t* strides,
                                             opdock_tensor** tensor);
OD_EXPORT opdock_status opdock_tensor_borrow_const(const void* data, int32_t dtype, int32_t rank,
                                                   const int64_t* shape, const int64_t* strides,
                                                   opdock_tensor** tensor);

/* Reads an .npy file or one of ND4J's; writes an .npy file, whole or not at all. */
OD_EXPORT opdock_status opdock_tensor_load(const char* path, opdock_tensor** tensor);
OD_EXPORT opdock_status opdock_tensor_save(const opdock_tensor* tensor, const char* path);

/* Overwrites the elements of `to` with those of `from`, converted and broadcast. */
OD_EXPORT opdock_status opdock_tensor_copy(opdock_tensor* to, const opdock_tensor* from);

OD_EXPORT void* opdock_tensor_data(const opdock_tensor* tensor);
OD_EXPORT int32_t opdock_tensor_dtype(const opdock_tensor* tensor);
OD_EXPORT int32_t opdock_tensor_rank(const opdock_tensor* tensor);
OD_EXPORT const int64_t* opdock_tensor_shape(const opdock_tensor* tensor);
OD_EXPORT const int64_t* opdock_tensor_strides(const opdock_tensor* tensor);
OD_EXPORT int64_t opdock_tensor_size(const opdock_tensor* tensor); /* in elements */
OD_EXPORT void opdock_tensor_free(opdock_tensor* tensor);

/* DLPack's tensors, from dlpack/dlpack.h. The first is DLPack 1's, and the second is deprecated. */
struct DLManagedTensorVersioned;
struct DLManagedTensor;

/* Takes over a tensor in CPU memory. Its deleter runs when its last view is freed, or at once if
 * this fails. */
OD_EXPORT opdock_status opdock_tensor_from_dlpack_versioned(struct DLManagedTensorVersioned* source,
                                                            opdock_tensor** tensor);
OD_EXPORT opdock_status opdock_tensor_from_dlpack(struct DLManagedTensor* source,
                                                  opdock_tensor** tensor);

/* Shares a tensor's memory until the receiver calls the deleter, even if `tensor` is freed first.
 * The deprecated kind cannot be read-only. */
OD_EXPORT opdock_status opdock_tensor_to_dlpack_versioned(const opdock_tensor* tensor,
                                                          struct DLManagedTensorVersioned** shared);
OD_EXPORT opdock_status opdock_tensor_to_dlpack(const opdock_tensor* tensor,
                                                struct DLManagedTensor** shared);

/* ---- Ops ----------------------------------------------------------------------------------- */

typedef struct opdock_op opdock_op;

/* Finds an op as LegacyOpMapper does, or by "category/number", "category/name" or a name alone. */
OD_EXPORT opdock_status opdock_op_at(int32_t category, int64_t number, opdock_op** op);
OD_EXPORT opdock_status opdock_op_named(const char* name, opdock_op** op);

OD_EXPORT const char* opdock_op_name(const opdock_op* op);
OD_EXPORT const char* opdock_op_doc(const opdock_op* op);
OD_EXPORT int32_t opdock_op_category(const opdock_op* op);
OD_EXPORT int64_t opdock_op_number(const opdock_op* op);
OD_EXPORT void opdock_op_free(opdock_op* op);

/* What a call gives an op besides tensors: `opdock_args args = {.size = sizeof args, ...}`. */
typedef struct {
  size_t size;
  const opdock_tensor* scalar; /* the operand of a scalar op: one element */
  const double* params;        /* float arguments, by position */
  int64_t param_count;
  od_ints iargs, bargs, dargs; /* integer, bool and type arguments, by position */
  od_ints axes;                /* what to reduce, or to broadcast along; none: all */
  /* Arguments by name. The `data` of an OD_ATTRIBUTE_TENSOR is an opdock_tensor. */
  const od_attribute* attributes;
  int64_t attribute_count;
  const od_ints* shape;   /* the result's shape, for ops that make one up */
  const uint64_t* seed;   /* null: fresh random numbers */
  int32_t dtype;          /* the result's type, for ops that let the caller choose */
  int32_t threads;        /* the most that this call uses */
  int32_t opset;          /* the version of the op's domain */
  uint16_t keep_dims;     /* reduced axes stay, with size 1 */
  uint16_t all_distances; /* reduce3 compares every pair of sub-arrays */
} opdock_args;

/* Gives the op's first `output_count` outputs, as new row-major tensors. A null input is one left
 * out. Ask for no output of an op that only updates its inputs. */
OD_EXPORT opdock_status opdock_op_run(const opdock_op* op, opdock_tensor* const* inputs,
                                      size_t input_count, const opdock_args* args,
                                      opdock_tensor** outputs, size_t output_count);

/* The same into the caller's tensors, which may overlap the inputs. */
OD_EXPORT opdock_status opdock_op_run_into(const opdock_op* op, opdock_tensor* const* inputs,
                                           size_t input_count, const opdock_args* args,
                                           opdock_tensor* const* outputs, size_t output_count);

/* ---- Graphs -------------------------------------------------------------------------------- */

/* An ONNX model, or one saved by SameDiff. */
typedef struct opdock_graph opdock_graph;

/* Tells the format from the content. An op that is missing is an error only in a run that needs it.
 * A model in memory can have no external data. */
OD_EXPORT opdock_status opdock_graph_load(const char* path, opdock_graph** graph);
OD_EXPORT opdock_status opdock_graph_load_bytes(const void* bytes, size_t size,
                                                opdock_graph** graph);
OD_EXPORT void opdock_graph_free(opdock_graph* graph);

/* An input or an output, as the file declares it. */
typedef struct {
  const char* name;
  int32_t dtype;        /* 0 if unknown */
  int32_t rank;         /* -1 if unknown */
  const int64_t* shape; /* -1 for an open size */
} opdock_variable;

/* Why a node cannot run. */
typedef struct {
  const char* node;
  const char* op;
  const char* reason;
} opdock_obstacle;

typedef struct {
  const char* key;
  const char* value;
} opdock_entry;

/* Only the library makes one. Later releases may add members at its end. */
typedef struct {
  const opdock_variable* inputs;
  size_t input_count;
  const opdock_variable* outputs;
  size_t output_count;
  const opdock_obstacle* obstacles; /* none if the outputs can be computed */
  size_t obstacle_count;
  const opdock_entry* metadata;
  size_t metadata_count;
} opdock_description;

/* What the named variables need; none means the graph's own outputs. It prepares each op for the
 * declared shapes, to learn whether it refuses them. */
OD_EXPORT opdock_status opdock_graph_describe(const opdock_graph* graph, const char* const* outputs,
                                              size_t output_count,
                                              opdock_description** description);
OD_EXPORT void opdock_description_free(opdock_description* description);

typedef struct {
  const char* name;
  opdock_tensor* tensor;
} opdock_named_tensor;

/* How to run a graph: `opdock_run_options options = {.size = sizeof options, ...}`. */
typedef struct {
  size_t size;
  int64_t max_bytes;      /* the most memory, beyond the inputs and the saved weights */
  int64_t max_iterations; /* over all loops */
  double timeout_seconds; /* the run then finishes its current step, and gives OPDOCK_STOPPED */
  const uint64_t* seed;   /* makes random nodes repeatable */
  int32_t threads;        /* the most that this run uses */
  int32_t no_fuse;        /* runs node by node, as saved */
} opdock_run_options;

/* Sets the `tensor` of each of `outputs` to a new row-major tensor. Inputs are converted to their
 * declared types. */
OD_EXPORT opdock_status opdock_graph_run(const opdock_graph* graph,
                                         const opdock_named_tensor* inputs, size_t input_count,
                                         const opdock_run_options* options,
                                         opdock_named_tensor* outputs, size_t output_count);

/* The same into the caller's tensors. */
OD_EXPORT opdock_status opdock_graph_run_into(const opdock_graph* graph,
                                              const opdock_named_tensor* inputs, size_t input_count,
                                              const opdock_run_options* options,
                                              const opdock_named_tensor* outputs,
                                              size_t output_count);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*) */

#endif
