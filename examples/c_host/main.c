/* An op and a model from C. Usage: c_host examples/digits */
#include <opdock/c_api.h>
#include <stdio.h>
#include <stdlib.h>

static void check(opdock_status status) {
  if (status == OPDOCK_OK) return;
  fprintf(stderr, "c_host: %s\n", opdock_last_error());
  exit(1);
}

static void sum_rows(void) {
  const float values[] = {1, 2, 3, 4, 5, 6};
  const int64_t shape[] = {2, 3}, axes[] = {1};
  const opdock_args args = {.size = sizeof args, .axes = {axes, 1}};
  opdock_op* sum;
  opdock_tensor *x, *sums;
  check(opdock_op_named("reduce_same/sum", &sum));
  check(opdock_tensor_borrow_const(values, OD_FLOAT32, 2, shape, NULL, &x));
  check(opdock_op_run(sum, &x, 1, &args, &sums, 1));

  const float* rows = opdock_tensor_data(sums);
  printf("the rows sum to %g and %g\n", rows[0], rows[1]);
  opdock_tensor_free(sums);
  opdock_tensor_free(x);
  opdock_op_free(sum);
}

static void classify(const char* model, const char* images) {
  opdock_graph* graph;
  opdock_named_tensor input = {"images", NULL}, output = {"digits", NULL};
  check(opdock_graph_load(model, &graph));
  check(opdock_tensor_load(images, &input.tensor));
  check(opdock_graph_run(graph, &input, 1, NULL, &output, 1));

  const int64_t* digits = opdock_tensor_data(output.tensor);
  printf("the first image shows a %d\n", (int)digits[0]);
  opdock_tensor_free(output.tensor);
  opdock_tensor_free(input.tensor);
  opdock_graph_free(graph);
}

int main(int argc, char** argv) {
  const char* folder = argc > 1 ? argv[1] : ".";
  char model[4096], images[4096];
  snprintf(model, sizeof model, "%s/model.onnx", folder);
  snprintf(images, sizeof images, "%s/images.npy", folder);
  sum_rows();
  classify(model, images);
  return 0;
}
