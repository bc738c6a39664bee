import java.nio.file.Path;
import java.util.Map;
import org.nd4j.autodiff.samediff.SDVariable;
import org.nd4j.autodiff.samediff.SameDiff;
import org.nd4j.autodiff.samediff.TrainingConfig;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.dataset.DataSet;
import org.nd4j.linalg.factory.Nd4j;
import org.nd4j.linalg.indexing.NDArrayIndex;
import org.nd4j.linalg.learning.config.Adam;
import org.opdock.DType;
import org.opdock.Graph;
import org.opdock.RunOptions;
import org.opdock.Tensor;

/**
 * TrainAndServe DIGITS MODEL trains a small network in ND4J and saves it. opdock then runs the file
 * in the same JVM, reading one INDArray's memory and writing another's.
 */
public class TrainAndServe {
  public static void main(String[] args) throws Exception {
    INDArray images = load(Path.of(args[0], "images.npy"), 64);
    INDArray labels = load(Path.of(args[0], "labels.npy"), 1).ravel().castTo(DataType.INT64);
    SameDiff network = train(rows(images, 0, 300), rows(labels, 0, 300));
    Path model = Path.of(args[1]);
    network.asFlatFile(model.toFile());

    INDArray unseen = rows(images, 300, 360);
    INDArray theirs = network.outputSingle(Map.of("images", unseen), "probabilities");
    INDArray ours = Nd4j.zeros(DataType.FLOAT, 60, 10);
    try (Graph graph = Graph.load(model); Tensor in = view(unseen); Tensor out = view(ours)) {
      graph.runInto(Map.of("images", in), Map.of("probabilities", out), new RunOptions());
    }

    double gap = ours.sub(theirs).amaxNumber().doubleValue();
    int correct =
        ours.argMax(1).eq(rows(labels, 300, 360)).castTo(DataType.INT32).sumNumber().intValue();
    System.out.printf(
        "%d of 60 unseen digits are right. opdock is within %.1e of ND4J.%n", correct, gap);
    if (!(gap < 1e-5) || !ours.argMax(1).equals(theirs.argMax(1))) {
      throw new AssertionError("the predictions differ");
    }
  }

  /** The array's own memory, with no copy. The array must stay in use while the tensor is. */
  private static Tensor view(INDArray array) {
    if (array.dataType() != DataType.FLOAT) { // asNioFloat would misread its bytes.
      throw new IllegalArgumentException("expected floats, but got " + array.dataType());
    }
    return Tensor.wrap(array.data().asNioFloat(), DType.FLOAT32, array.shape(), array.stride());
  }

  private static SameDiff train(INDArray images, INDArray labels) {
    Nd4j.getRandom().setSeed(1);
    SameDiff sd = SameDiff.create();
    SDVariable x = sd.placeHolder("images", DataType.FLOAT, -1, 64).div(16);
    SDVariable logits = dense(sd, sd.nn().relu(dense(sd, x, 64, 32), 0), 32, 10);
    sd.nn().softmax("probabilities", logits);
    sd.loss().softmaxCrossEntropy(sd.placeHolder("labels", DataType.FLOAT, -1, 10), logits, null);
    sd.setTrainingConfig(TrainingConfig.builder()
            .updater(new Adam(0.01))
            .dataSetFeatureMapping("images")
            .dataSetLabelMapping("labels")
            .build());
    INDArray oneHot = Nd4j.eye(10).castTo(DataType.FLOAT).getRows(labels.toIntVector());
    for (int step = 0; step < 150; ++step) {
      sd.fit(new DataSet(images, oneHot));
    }
    return sd;
  }

  private static SDVariable dense(SameDiff sd, SDVariable x, int inputs, int outputs) {
    INDArray weights = Nd4j.randn(DataType.FLOAT, inputs, outputs).divi(Math.sqrt(inputs));
    return x.mmul(sd.var(weights)).add(sd.var(Nd4j.zeros(DataType.FLOAT, outputs)));
  }

  private static INDArray load(Path file, long width) {
    try (Tensor tensor = Tensor.load(file)) {
      return Nd4j.createFromArray(tensor.toFloatArray()).reshape(-1, width);
    }
  }

  private static INDArray rows(INDArray array, int first, int end) {
    return array.get(NDArrayIndex.interval(first, end));
  }
}
