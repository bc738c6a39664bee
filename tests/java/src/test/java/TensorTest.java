import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.nio.ByteBuffer;
import java.nio.FloatBuffer;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.opdock.Args;
import org.opdock.DType;
import org.opdock.OpClass;
import org.opdock.Tensor;
import org.opdock.WeightsFormat;

class TensorTest {
  @Test
  void eachKindOfArrayComesBack() {
    assertArrayEquals(new float[] {1.5f}, Tensor.of(new float[] {1.5f}).toFloatArray());
    assertArrayEquals(new double[] {0.1}, Tensor.of(new double[] {0.1}).toDoubleArray());
    assertArrayEquals(
        new long[] {Long.MAX_VALUE - 1}, Tensor.of(new long[] {Long.MAX_VALUE - 1}).toLongArray());
    assertArrayEquals(new int[] {-3}, Tensor.of(new int[] {-3}).toIntArray());
    assertArrayEquals(new short[] {-3}, Tensor.of(new short[] {-3}).toShortArray());
    assertArrayEquals(new byte[] {-3}, Tensor.of(new byte[] {-3}).toByteArray());
    assertArrayEquals(
        new boolean[] {true, false}, Tensor.of(new boolean[] {true, false}).toBooleanArray());
    assertArrayEquals(new int[0], Tensor.of(new float[0], 2, 0).toIntArray());
    assertEquals("int16[]", Tensor.of(new short[1], new long[0]).toString());
    assertEquals("int16[1, 2]", Tensor.of(new short[2], 1, 2).toString());
  }

  @Test
  void everyTypeHasTheCoresNameAndSize() {
    for (DType dtype : DType.values()) {
      Tensor one = Tensor.scalar(dtype, 1);
      assertEquals(dtype, one.dtype());
      assertArrayEquals(new long[0], one.shape());
      assertArrayEquals(new double[] {1}, one.toDoubleArray());
      Support.assertFails(
          one.toString().replace("[]", "[3] with strides [1] needs " + 3 * dtype.bytes()),
          () -> Tensor.wrap(Support.direct(2), dtype, 3));
    }
  }

  @Test
  void aDirectBufferIsSharedFromItsPosition() {
    FloatBuffer floats = Support.direct(28).asFloatBuffer().put(new float[] {9, 1, 2, 3, 4, 5, 6});
    floats.position(1);
    Tensor columns = Tensor.wrap(floats, DType.FLOAT32, new long[] {3, 2}, new long[] {1, 3});
    floats.put(1, 7);
    assertArrayEquals(new float[] {7, 4, 2, 5, 3, 6}, columns.toFloatArray());
    OpClass.named("square").runInto(new Args(), List.of(columns), List.of(columns));
    assertEquals(36, floats.get(6));
    assertEquals(9, floats.get(0));
  }

  /** New buffers then take their place, so that a dangling tensor shows. */
  private static void freeUnreachableBuffers() {
    for (int i = 0; i < 3; ++i) {
      System.gc();
      Support.direct(1 << 26);
    }
  }

  @Test
  void aTensorKeepsItsBufferAlive() {
    Tensor tensor = Tensor.wrap(Support.direct(1 << 26).put(0, (byte) 5), DType.INT8, 1);
    freeUnreachableBuffers();
    assertArrayEquals(new byte[] {5}, tensor.toByteArray());
  }

  @Test
  void aViewThatAnOpGivesKeepsTheBufferAlive() {
    Tensor updated = OpClass.named("aggregate/axpy")
                         .call(new Args().params(2).iargs(1), Tensor.of(new float[] {3}),
                             Tensor.wrap(Support.direct(1 << 26), DType.FLOAT32, 1));
    freeUnreachableBuffers();
    assertArrayEquals(new float[] {6}, updated.toFloatArray());
  }

  @Test
  void unclosedTensorsLetTheirBuffersGo() {
    for (int i = 0; i < 100; ++i) {
      assertEquals(1, Tensor.wrap(Support.direct(1 << 24), DType.INT8, 1).size());
    }
  }

  @Test
  void anyByteButZeroIsReadAsTrue() {
    Tensor mask = Tensor.wrap(Support.direct(3).put(0, (byte) 2).put(1, (byte) -1), DType.BOOL, 3);
    assertArrayEquals(new boolean[] {true, true, false}, mask.toBooleanArray());
    assertArrayEquals(new int[] {1, 1, 0}, mask.toIntArray());
  }

  @Test
  void unsuitableBuffersAreRefused() {
    ByteBuffer bytes = Support.direct(16);
    Support.assertFails("direct", () -> Tensor.wrap(ByteBuffer.allocate(4), DType.INT8, 4));
    Support.assertFails(
        "BIG_ENDIAN", () -> Tensor.wrap(ByteBuffer.allocateDirect(4), DType.FLOAT32, 1));
    Support.assertFails("not INT32", () -> Tensor.wrap(bytes.asFloatBuffer(), DType.INT32, 1));
    Support.assertFails("has 16 left", () -> Tensor.wrap(bytes, DType.FLOAT32, 5));
    Support.assertFails(
        "has 12 left", () -> Tensor.wrap(Support.direct(16).position(4), DType.FLOAT32, 4));
    Support.assertFails(
        "aligned", () -> Tensor.wrap(Support.direct(16).position(1), DType.FLOAT32, 1));
    Support.assertFails(
        "needs 17 bytes", () -> Tensor.wrap(bytes, DType.INT8, new long[] {2}, new long[] {16}));
    Support.assertFails(
        "negative", () -> Tensor.wrap(bytes, DType.INT8, new long[] {2}, new long[] {-1}));
    Support.assertFails(
        "too large", () -> Tensor.wrap(bytes, DType.INT8, new long[] {5}, new long[] {1L << 62}));
    Tensor fixed = Tensor.wrap(bytes.asFloatBuffer().asReadOnlyBuffer(), DType.FLOAT32, 4);
    Support.assertFails("read-only",
        () -> OpClass.named("square").runInto(new Args(), List.of(fixed), List.of(fixed)));
    Tensor huge = Tensor.wrap(bytes, DType.INT8, new long[] {1L << 32}, new long[] {0});
    Support.assertFails("too many elements", huge::toByteArray);
  }

  @Test
  void badShapesAreRefused() {
    Support.assertFails("cannot reshape [3] to [2, 2]", () -> Tensor.of(new float[3], 2, 2));
    Support.assertFails("negative", () -> Tensor.zeros(DType.INT8, -1));
    Support.assertFails("rank 33", () -> Tensor.zeros(DType.INT8, new long[33]));
    Support.assertFails("cannot allocate", () -> Tensor.zeros(DType.INT8, 1L << 50));
    assertThrows(NullPointerException.class, () -> Tensor.of((float[]) null));
    assertThrows(NullPointerException.class, () -> Tensor.zeros(DType.INT8, (long[]) null));
  }

  @Test
  void aFileIsSavedAndLoaded(@TempDir Path folder) {
    Tensor.of(new int[] {1, 2}, 2, 1).save(folder.resolve("x.npy"));
    Tensor loaded = Tensor.load(folder.resolve("x.npy"));
    assertEquals("int32[2, 1]", loaded.toString());
    assertArrayEquals(new int[] {1, 2}, loaded.toIntArray());
    Support.assertFails("y.npy", () -> Tensor.load(folder.resolve("y.npy")));
  }

  @Test
  void weightsAreConverted() {
    Tensor yxio = Tensor.of(new int[] {0, 1, 2, 3, 4, 5}, 1, 2, 1, 3);
    Tensor oiyx = WeightsFormat.valueOf("YXIO").convert(yxio, WeightsFormat.OIYX);
    assertArrayEquals(new long[] {3, 1, 1, 2}, oiyx.shape());
    assertArrayEquals(new int[] {0, 3, 1, 4, 2, 5}, oiyx.toIntArray());
    assertArrayEquals(
        new long[] {3, 1, 2, 1}, WeightsFormat.OIYX.convert(oiyx, WeightsFormat.OYXI).shape());
  }
}
