/* bench_c_memory MODEL CALLS: prints the resident kB after each tenth of so many rounds of calls.
 */
#include <opdock/c_api.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static void check(int holds) {
  if (holds) return;
  fprintf(stderr, "bench_c_memory: %s\n", opdock_last_error());
  exit(1);
}

static void print_resident(void) {
  long pages = 0;
  FILE* file = fopen("/proc/self/statm", "r");
  check(file != NULL && fscanf(file, "%*d %ld", &pages) == 1);
  fclose(file);
  printf("%ld\n", pages * sysconf(_SC_PAGESIZE) / 1000);
}

int main(int argc, char** argv) {
  static const float pixels[64];
  const int64_t shape[] = {1, 1, 8, 8};
  opdock_graph* graph;
  if (argc != 3) return 2;
  const long calls = atol(argv[2]);
  check(opdock_graph_load(argv[1], &graph) == OPDOCK_OK);
  for (long call = 1; call <= calls; ++call) {
    opdock_op* tanh;
    opdock_tensor* x;
    opdock_named_tensor input = {"images", NULL}, output = {"probabilities", NULL};
    check(opdock_op_named("tanh", &tanh) == OPDOCK_OK);
    check(opdock_tensor_borrow_const(pixels, OD_FLOAT32, 4, shape, NULL, &x) == OPDOCK_OK);
    check(opdock_op_run(tanh, &x, 1, NULL, &input.tensor, 1) == OPDOCK_OK);
    check(opdock_graph_run(graph, NULL, 0, NULL, &output, 1) == OPDOCK_FAILED);
    check(opdock_graph_run(graph, &input, 1, NULL, &output, 1) == OPDOCK_OK);
    opdock_tensor_free(output.tensor);
    opdock_tensor_free(input.tensor);
    opdock_tensor_free(x);
    opdock_op_free(tanh);
    if (call % (calls / 10) == 0) print_resident();
  }
  opdock_graph_free(graph);
  return 0;
}
