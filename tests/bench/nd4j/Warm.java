import java.nio.file.Path;
import java.util.Arrays;
import java.util.Map;
import java.util.function.Supplier;
import org.nd4j.autodiff.samediff.SameDiff;
import org.nd4j.linalg.factory.Nd4j;
import org.opdock.Graph;
import org.opdock.Results;
import org.opdock.Tensor;

/**
 * run.sh Warm FOLDER: times FOLDER's graph.fb on its first image, from a float[] to a float[], in
 * ND4J and in opdock, whose jar is on CLASSPATH. They take turns in one JVM.
 */
public class Warm {
  public static void main(String[] args) throws Exception {
    Path model = Path.of(args[0], "graph.fb");
    float[] pixels = Arrays.copyOf(Tensor.load(Path.of(args[0], "images.npy")).toFloatArray(), 64);
    SameDiff theirGraph = SameDiff.fromFlatFile(model.toFile());
    Graph ourGraph = Graph.load(model);
    Supplier<float[]> theirs = () -> {
      var image = Nd4j.create(pixels, new long[] {1, 1, 8, 8}, 'c');
      return theirGraph.outputSingle(Map.of("images", image), "probabilities").toFloatVector();
    };
    Supplier<float[]> ours = () -> {
      try (Tensor image = Tensor.of(pixels, 1, 1, 8, 8);
          Results results = ourGraph.run(Map.of("images", image))) {
        return results.get("probabilities").toFloatArray();
      }
    };
    for (int digit = 0; digit < 10; ++digit) {
      if (!(Math.abs(ours.get()[digit] - theirs.get()[digit]) < 1e-5)) {
        throw new AssertionError("the probabilities of " + digit + " differ");
      }
    }
    double theirBest = Double.MAX_VALUE;
    double ourBest = Double.MAX_VALUE;
    for (int turn = 0; turn < 5; ++turn) {
      theirBest = Math.min(theirBest, bestSeconds(theirs));
      ourBest = Math.min(ourBest, bestSeconds(ours));
    }
    System.out.println("nd4j_seconds=" + theirBest + " opdock_seconds=" + ourBest);
  }

  private static double bestSeconds(Supplier<float[]> call) {
    long best = Long.MAX_VALUE;
    for (long end = System.nanoTime() + 2_000_000_000; System.nanoTime() < end;) {
      long start = System.nanoTime();
      call.get();
      best = Math.min(best, System.nanoTime() - start);
    }
    return best / 1e9;
  }
}
