import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.InputStream;
import java.nio.FloatBuffer;
import java.nio.file.Files;
import java.time.Duration;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.opdock.Args;
import org.opdock.DType;
import org.opdock.Description;
import org.opdock.Graph;
import org.opdock.OpClass;
import org.opdock.Results;
import org.opdock.RunOptions;
import org.opdock.StoppedException;
import org.opdock.Tensor;

class GraphTest {
  private final Graph graph = Graph.load(Support.DIGITS.resolve("model.onnx"));
  private final Map<String, Tensor> images =
      Map.of("images", Tensor.load(Support.DIGITS.resolve("images.npy")));

  @Test
  void bothFormatsGiveTheLabels() throws Exception {
    int[] labels = Tensor.load(Support.DIGITS.resolve("labels.npy")).toIntArray();
    try (InputStream stream = Files.newInputStream(Support.DIGITS.resolve("graph.fb"))) {
      for (Graph each : List.of(graph, Graph.load(stream))) {
        Tensor probabilities = each.run(images).get("probabilities");
        int[] digits = OpClass.named("index_reduce/arg_max")
                           .call(new Args().axes(1), probabilities)
                           .toIntArray();
        assertEquals(357, IntStream.range(0, 360).filter(i -> digits[i] == labels[i]).count());
      }
    }
  }

  @Test
  void aModelIsDescribed() {
    assertEquals("[images: float32[-1, 1, 8, 8]]", graph.inputs().toString());
    assertEquals("[probabilities: float32[-1, 10], digits: int64[-1]]", graph.outputs().toString());
    Description found = graph.describe("probabilities");
    assertTrue(found.isRunnable() && found.plugins().contains("conv"));
    assertEquals("opdock", found.metadata().get("producer_name"));
    Description lacking =
        Graph.load(Support.ROOT.resolve("examples/custom_node/model.onnx")).describe();
    assertFalse(lacking.isRunnable());
    assertTrue(lacking.obstacles().get(0).startsWith("com.microsoft.QuickGelu at y: "));
  }

  @Test
  void outputsAreChosenOrWritten() {
    Results results =
        graph.run(images, new RunOptions().outputs("digits", "probabilities").threads(1));
    assertEquals(List.of("digits", "probabilities"), List.copyOf(results.keySet()));
    FloatBuffer memory = Support.direct(4 * 3600).asFloatBuffer();
    graph.runInto(images, Map.of("probabilities", Tensor.wrap(memory, DType.FLOAT32, 360, 10)),
        new RunOptions().fuse(false).seed(1));
    float[] written = new float[3600];
    memory.get(written);
    assertArrayEquals(results.get("probabilities").toFloatArray(), written, 1e-5f);
    results.close();
    Support.assertFails("closed", results.get("digits")::size);
  }

  @Test
  void threadsShareAGraph() {
    float[] pixels = images.get("images").toFloatArray();
    int[] digits = IntStream.range(0, 360)
                       .parallel()
                       .map(i -> {
                         try (Tensor image = Tensor.of(
                                  Arrays.copyOfRange(pixels, 64 * i, 64 * i + 64), 1, 1, 8, 8);
                             Results results = graph.run(Map.of("images", image))) {
                           return results.get("digits").toIntArray()[0];
                         }
                       })
                       .toArray();
    assertArrayEquals(graph.run(images).get("digits").toIntArray(), digits);
  }

  @Test
  void failuresHaveTheCoresMessage() {
    assertInstanceOf(StoppedException.class,
        Support.assertFails(
            "timed out", () -> graph.run(images, new RunOptions().timeout(Duration.ZERO))));
    Support.assertFails("memory limit", () -> graph.run(images, new RunOptions().maxBytes(1)));
    Support.assertFails("no value was given for 'images'", () -> graph.run(Map.of()));
    Support.assertFails("no input 'image'", () -> graph.run(Map.of("image", images.get("images"))));
    Support.assertFails("is null", () -> graph.run(Collections.singletonMap("images", null)));
    Support.assertFails("'digit'", () -> graph.describe("digit"));
    Support.assertFails("empty", () -> Graph.load(new byte[0]));
    Support.assertFails("no.onnx", () -> Graph.load(Support.DIGITS.resolve("no.onnx")));
  }
}
