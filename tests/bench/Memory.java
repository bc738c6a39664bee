import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.opdock.Graph;
import org.opdock.OpClass;
import org.opdock.OpdockException;
import org.opdock.Results;
import org.opdock.Tensor;

/**
 * Memory MODEL CALLS close|drop: prints the resident kB after each tenth of so many rounds of
 * calls, whose handles are closed, or left to the collector.
 */
public class Memory {
  public static void main(String[] args) throws Exception {
    Graph graph = Graph.load(Path.of(args[0]));
    int calls = Integer.parseInt(args[1]);
    for (int call = 1; call <= calls; ++call) {
      OpClass tanh = OpClass.named("tanh");
      Tensor x = Tensor.of(new float[64], 1, 1, 8, 8);
      Tensor y = tanh.call(x);
      try {
        graph.run(Map.of());
        throw new AssertionError("a run with no input must fail");
      } catch (OpdockException expected) {
        // Failures must not leak either.
      }
      Results results = graph.run(Map.of("images", y));
      if (args[2].equals("close")) {
        for (AutoCloseable handle : new AutoCloseable[] {tanh, x, y, results}) {
          handle.close();
        }
      }
      if (call % (calls / 10) == 0) {
        System.out.println(
            Files.readString(Path.of("/proc/self/status")).split("VmRSS:\\s*")[1].split(" ")[0]);
      }
    }
  }
}
