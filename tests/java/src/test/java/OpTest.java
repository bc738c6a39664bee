import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import org.junit.jupiter.api.Test;
import org.opdock.Args;
import org.opdock.Category;
import org.opdock.DType;
import org.opdock.LegacyOpMapper;
import org.opdock.OpClass;
import org.opdock.OpNotFoundException;
import org.opdock.Opdock;
import org.opdock.Tensor;

class OpTest {
  private final Tensor x = Tensor.of(new float[] {1, 2, 3, 4, 5, 6}, 2, 3);

  private static List<String> rowsOf(String table) throws Exception {
    List<String> lines = Files.readAllLines(Support.ROOT.resolve("tests/data/registry/" + table));
    return lines.subList(1, lines.size());
  }

  private static void assertGives(String op, Args args, List<Tensor> inputs, float... want) {
    assertArrayEquals(
        want, OpClass.named(op).call(args, inputs.toArray(new Tensor[0])).toFloatArray());
  }

  @Test
  void theMapperAnswersAsNd4jsTableSays() throws Exception {
    for (String row : rowsOf("mapper.tsv")) {
      String[] cells = row.split("\t");
      Method lookup = LegacyOpMapper.class.getMethod(cells[0], int.class);
      int number = Integer.parseInt(cells[1]);
      if (cells[3].equals("retired")) {
        Exception error =
            assertThrows(InvocationTargetException.class, () -> lookup.invoke(null, number));
        assertInstanceOf(OpNotFoundException.class, error.getCause());
      } else {
        assertEquals(cells[3], lookup.invoke(null, number).toString(), row);
      }
    }
    assertEquals(20, LegacyOpMapper.class.getDeclaredMethods().length);
  }

  @Test
  void everyNumberedOpIsFound() throws Exception {
    for (String row : rowsOf("ops.tsv")) {
      String[] cells = row.split("\t");
      Category category = Category.valueOf(cells[0].toUpperCase(Locale.ROOT));
      OpClass op = LegacyOpMapper.getLegacyOpClassForId(category, Integer.parseInt(cells[1]));
      assertEquals(row, cells[0] + "\t" + op.number() + "\t" + op.name());
      assertEquals(category, op.category());
    }
  }

  @Test
  void anOpTellsOfItselfAndRuns() {
    OpClass tanh = LegacyOpMapper.transformStrictOpClass(29);
    assertEquals("transform", tanh.plugin());
    assertTrue(tanh.doc().contains("tangent"));
    assertEquals(Math.tanh(2), tanh.call(x).toFloatArray()[1], 1e-6);
  }

  @Test
  void eachKindOfArgumentReachesTheOp() {
    assertGives("reduce_same/sum", new Args().axes(0).axes(1).threads(1), List.of(x), 6, 15);
    assertGives("scalar/add", new Args().scalar(0.5), List.of(Tensor.of(new float[] {1})), 1.5f);
    assertGives("clipbyvalue", new Args().params(2, 5), List.of(x), 2, 2, 3, 4, 5, 5);
    assertGives("permute", new Args().iargs(1, 0), List.of(x), 1, 4, 2, 5, 3, 6);
    assertGives("onnx.Clip", new Args(), Arrays.asList(x, null, Tensor.scalar(DType.FLOAT32, 4)), 1,
        2, 3, 4, 4, 4);
    assertGives("onnx.Einsum", new Args().attribute("equation", "ij->j"), List.of(x), 5, 7, 9);
    assertGives(
        "onnx.ReduceSum", new Args().attribute("axes", new long[] {0}), List.of(x), 5, 7, 9);
    assertGives("onnx.ConstantOfShape", new Args().attribute("value", Tensor.of(new float[] {7})),
        List.of(Tensor.of(new long[] {2})), 7, 7);
    assertEquals(
        "int8[2, 3]", OpClass.named("cast").call(new Args().dargs(DType.INT8), x).toString());
    assertEquals("float32[1, 1]",
        OpClass.named("reduce_same/sum").call(new Args().keepDims(true), x).toString());
    assertEquals(
        3, OpClass.named("onnx.Split").run(new Args().outputs(3).attribute("axis", 1), x).size());
    assertArrayEquals(new long[] {Long.MAX_VALUE - 1},
        OpClass.named("scalar/add")
            .call(new Args().scalar(Long.MAX_VALUE - 2), Tensor.of(new long[] {1}))
            .toLongArray());
  }

  @Test
  void aSeedRepeatsTheDraws() {
    OpClass uniform = OpClass.named("random/uniform");
    Args args = new Args().shape(8).dtype(DType.FLOAT64);
    assertFalse(
        Arrays.equals(uniform.call(args).toDoubleArray(), uniform.call(args).toDoubleArray()));
    args.seed(-1);
    assertArrayEquals(uniform.call(args).toDoubleArray(), uniform.call(args).toDoubleArray());
  }

  @Test
  void aPluginAddsItsOps() {
    assertEquals("acme",
        Opdock.loadPlugin(Support.ROOT.resolve("build/release/tests/plugins/libsoft_clip.so")));
    assertGives("acme.soft_clip", new Args().attribute("limit", 3.0),
        List.of(Tensor.of(new float[] {3})), 1.5f);
    Support.assertFails("/no/such.so", () -> Opdock.loadPlugin(Path.of("/no/such.so")));
  }

  @Test
  void failuresHaveTheCoresMessage() {
    Support.assertFails("float32[2, 3]", () -> OpClass.named("matmul").call(x, x));
    Support.assertFails("no attribute '😀\\x00'",
        () -> OpClass.named("tanh").call(new Args().attribute("😀\0", true), x));
    assertInstanceOf(
        OpNotFoundException.class, Support.assertFails("matmul", () -> OpClass.named("matmull")));
    Support.assertFails("is null",
        () -> OpClass.named("tanh").runInto(new Args(), List.of(x), Arrays.asList((Tensor) null)));
    Support.assertFails("from 1 to 1024", () -> Opdock.setThreads(0));
    assertThrows(NullPointerException.class, () -> OpClass.named("tanh").call((Tensor[]) null));
  }
}
