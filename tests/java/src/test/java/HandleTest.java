import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.lang.ref.WeakReference;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.jar.JarFile;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.opdock.DType;
import org.opdock.Graph;
import org.opdock.OpClass;
import org.opdock.Opdock;
import org.opdock.Tensor;

class HandleTest {
  @Test
  void useAfterCloseThrows() {
    Graph graph = Graph.load(Support.DIGITS.resolve("graph.fb"));
    OpClass tanh = OpClass.named("tanh");
    Tensor x = Tensor.zeros(DType.FLOAT32, 1, 1, 8, 8);
    x.close();
    x.close();
    Support.assertFails("a tensor is used after it was closed", x::toFloatArray);
    Support.assertFails("a tensor is used after it was closed", () -> tanh.call(x));
    Support.assertFails(
        "a tensor is used after it was closed", () -> graph.run(Map.of("images", x)));
    tanh.close();
    graph.close();
    Support.assertFails("the op is used after it was closed", tanh::name);
    Support.assertFails("the graph is used after it was closed", () -> graph.run(Map.of()));
    assertEquals("a closed tensor", x.toString());
  }

  @Test
  void closingDuringARunIsSafe() throws Exception {
    for (int round = 0; round < 40; ++round) {
      Graph graph = Graph.load(Support.DIGITS.resolve("model.onnx"));
      Tensor images = Tensor.load(Support.DIGITS.resolve("images.npy"));
      CountDownLatch running = new CountDownLatch(1);
      CompletableFuture<Void> runs =
          CompletableFuture.runAsync(() -> Support.assertFails("closed", () -> {
            running.countDown();
            while (true) {
              assertEquals(7, graph.run(Map.of("images", images)).get("digits").toIntArray()[0]);
            }
          }));
      running.await();
      Thread.sleep(round % 5);
      (round % 2 == 0 ? graph : images).close();
      runs.get();
    }
  }

  @Test
  void unclosedTensorsAreFreed() throws Exception {
    long before = residentMegabytes();
    long most = before;
    for (int i = 0; i < 400; ++i) {
      Tensor.zeros(DType.INT8, 10_000_000);
      most = Math.max(most, residentMegabytes());
    }
    assertTrue(most - before < 2000, "it grew by " + (most - before) + " MB");
  }

  @Test
  void closedTensorsCauseNoCollections() {
    WeakReference<Object> witness = null;
    for (int round = 0; round < 12; ++round) {
      try (Tensor first = Tensor.zeros(DType.INT8, 100_000_000);
          Tensor second = first.astype(DType.INT8)) {
        assertEquals(first.size(), second.size());
      }
      if (round == 1) {
        System.gc(); // So that no garbage is left, and the young generation has room.
      } else if (round == 6) {
        witness = new WeakReference<>(new Object());
      }
    }
    assertNotNull(witness.get());
  }

  @Test
  void aFullStackIsRefused() {
    Graph graph = Graph.load(Support.DIGITS.resolve("model.onnx"));
    Support.assertFails("KiB of stack", () -> describeEverDeeper(graph, 0));
  }

  private static void describeEverDeeper(Graph graph, int depth) {
    if (depth % 100 == 0) {
      graph.describe();
    }
    describeEverDeeper(graph, depth + 1);
  }

  @Test
  void theJarIsSmallAndLeavesNoFiles() throws Exception {
    Path jar = Path.of(Opdock.class.getProtectionDomain().getCodeSource().getLocation().toURI());
    assertEquals("opdock-" + Opdock.version() + ".jar", jar.getFileName().toString());
    assertTrue(Files.size(jar) <= 6_000_000);
    try (JarFile contents = new JarFile(jar.toFile())) {
      assertNotNull(contents.getEntry("META-INF/THIRD-PARTY.txt"));
    }
    List<String> ours = Files.readAllLines(Path.of("/proc/self/maps"))
                            .stream()
                            .filter(line -> line.matches(".*/lib(opdock|fmt|minizip|conv)\\.so.*"))
                            .collect(Collectors.toList());
    assertTrue(ours.size() >= 4 && ours.stream().allMatch(line -> line.endsWith("(deleted)")),
        ours.toString());
  }

  @Test
  void theExampleAsksForThisVersion() throws Exception {
    String pom = Files.readString(Support.ROOT.resolve("examples/nd4j/pom.xml"));
    assertTrue(pom.replaceAll("\\s", "").contains(
        "opdock</artifactId><version>" + Opdock.version() + "<"));
  }

  private static long residentMegabytes() throws Exception {
    return Files.readAllLines(Path.of("/proc/self/status"))
        .stream()
        .filter(line -> line.startsWith("VmRSS"))
        .mapToLong(line -> Long.parseLong(line.replaceAll("\\D", "")) / 1000)
        .sum();
  }
}
