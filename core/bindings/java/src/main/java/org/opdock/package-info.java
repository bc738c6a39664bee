/**
 * A small, fast runtime for tensor ops, ONNX models and SameDiff models.
 *
 * <pre>{@code
 * try (Graph graph = Graph.load(Path.of("graph.fb"));
 *      Tensor images = Tensor.of(floats, 1, 1, 8, 8);
 *      Results results = graph.run(Map.of("images", images))) {
 *   float[] probabilities = results.get("probabilities").toFloatArray();
 * }
 * }</pre>
 *
 * <p>{@link org.opdock.Tensor}, {@link org.opdock.OpClass} and {@link org.opdock.Graph} are handles
 * to native memory. Any number of threads may use one at once. Closing it frees the memory as soon
 * as the calls in progress are done, and any later use throws. A handle that is never closed is
 * freed after it is collected. Failures are {@link org.opdock.OpdockException}.
 */
package org.opdock;
