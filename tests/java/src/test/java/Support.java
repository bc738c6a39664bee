import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Path;
import org.junit.jupiter.api.function.Executable;
import org.opdock.OpdockException;

/** What the tests share. */
final class Support {
  static final Path ROOT = Path.of(System.getProperty("opdock.root"));
  static final Path DIGITS = ROOT.resolve("examples/digits");

  private Support() {}

  static OpdockException assertFails(String cause, Executable work) {
    OpdockException error = assertThrows(OpdockException.class, work);
    assertTrue(error.getMessage().contains(cause), error.getMessage());
    return error;
  }

  static ByteBuffer direct(int bytes) {
    return ByteBuffer.allocateDirect(bytes).order(ByteOrder.nativeOrder());
  }
}
