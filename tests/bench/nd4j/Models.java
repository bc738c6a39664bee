import java.io.File;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Set;
import org.nd4j.autodiff.samediff.SDIndex;
import org.nd4j.autodiff.samediff.SDVariable;
import org.nd4j.autodiff.samediff.SameDiff;
import org.nd4j.enums.WeightsFormat;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.api.ops.impl.layers.convolution.config.Conv2DConfig;
import org.nd4j.linalg.api.ops.impl.layers.convolution.config.PaddingMode;
import org.nd4j.linalg.api.ops.impl.layers.convolution.config.Pooling2DConfig;
import org.nd4j.linalg.api.ops.impl.layers.recurrent.config.LSTMDataFormat;
import org.nd4j.linalg.api.ops.impl.layers.recurrent.config.LSTMLayerConfig;
import org.nd4j.linalg.api.ops.impl.layers.recurrent.weights.LSTMLayerWeights;
import org.nd4j.linalg.factory.Nd4j;

/**
 * run.sh Models NAME WEIGHTS OUT.fb: writes a network of make_models.py with SameDiff's methods.
 * WEIGHTS is a folder of .npy files.
 */
public class Models {
  static final SameDiff sd = SameDiff.create();
  static Path weights;

  static INDArray array(String name) throws IOException {
    return Npy.read(weights.resolve(name + ".npy"));
  }

  static SDVariable weight(String name) throws IOException {
    return sd.var(name, array(name));
  }

  static SDVariable batchNorm(SDVariable x, String name, int axis) throws IOException {
    return sd.nn.batchNorm(x, weight(name + ".running_mean"), weight(name + ".running_var"),
        weight(name + ".weight"), weight(name + ".bias"), 1e-5, axis);
  }

  /** PyTorch stores a dense layer's weights as [out, in]. */
  static SDVariable torchLinear(SDVariable x, String name) throws IOException {
    return sd.nn.linear(x, sd.var(name + ".weight", array(name + ".weight").transpose().dup('c')),
        weight(name + ".bias"));
  }

  /** The graphs in ../chains: eight elementwise ops on vectors of any length. */
  static void chain(boolean withTanh) {
    SDVariable a = sd.placeHolder("a", DataType.FLOAT, -1),
               b = sd.placeHolder("b", DataType.FLOAT, -1);
    SDVariable x = sd.math.sqrt(sd.math.abs(a.mul(b).add(a).mul(0.5)).add(1)).sub(b);
    if (withTanh)
      sd.math.tanh("out", x);
    else
      x.mul("out", a);
  }

  static SDVariable resnetConv(SDVariable x, String name, String norm, int stride)
      throws IOException {
    SDVariable w = weight(name + ".weight");
    long k = w.getShape()[3];
    var config = Conv2DConfig.builder()
                     .kH(k)
                     .kW(k)
                     .sH(stride)
                     .sW(stride)
                     .pH(k / 2)
                     .pW(k / 2)
                     .weightsFormat(WeightsFormat.OIYX)
                     .build();
    return batchNorm(sd.cnn.conv2d(x, w, config), norm, 1);
  }

  static void resnet18() throws IOException {
    SDVariable x = sd.nn.relu(
        resnetConv(sd.placeHolder("image", DataType.FLOAT, -1, 3, 224, 224), "conv1", "bn1", 2), 0);
    x = sd.cnn.maxPooling2d(
        x, Pooling2DConfig.builder().kH(3).kW(3).sH(2).sW(2).pH(1).pW(1).build());
    for (int layer = 1; layer <= 4; layer++)
      for (int block = 0; block < 2; block++) {
        String p = "layer" + layer + "." + block + ".";
        int stride = layer > 1 && block == 0 ? 2 : 1;
        SDVariable y = resnetConv(sd.nn.relu(resnetConv(x, p + "conv1", p + "bn1", stride), 0),
            p + "conv2", p + "bn2", 1);
        x = sd.nn.relu(
            y.add(stride == 2 ? resnetConv(x, p + "downsample.0", p + "downsample.1", 2) : x), 0);
      }
    torchLinear(x.mean(2, 3), "fc").rename("logits");
  }

  static SDVariable layerNorm(SDVariable x, String name) throws IOException {
    return sd.nn.layerNorm(x, weight(name + ".weight"), weight(name + ".bias"), false, 1);
  }

  /**
   * Takes any batch size and length. Tokens are the rows of one matrix, as ND4J cannot multiply
   * [N, S, i] by [i, o].
   */
  static void minilm() throws IOException {
    SDVariable ids = sd.placeHolder("input_ids", DataType.INT64, -1, -1),
               types = sd.placeHolder("token_type_ids", DataType.INT64, -1, -1);
    SDVariable mask =
                   sd.placeHolder("attention_mask", DataType.INT64, -1, -1).castTo(DataType.FLOAT),
               shape = sd.shape(ids);
    SDVariable byHead = sd.concat(0, shape, sd.constant(Nd4j.createFromArray(12L, 32L)));
    SDVariable penalty = sd.expandDims(sd.expandDims(mask.rsub(1).mul(-1e9), 1), 1);
    SDVariable positions =
        sd.range(sd.constant(0L), sd.sizeAt(ids, 1), sd.constant(1L), DataType.INT64);

    SDVariable x =
        sd.gather(weight("embeddings.word_embeddings.weight"), ids, 0)
            .add(sd.gather(weight("embeddings.token_type_embeddings.weight"), types, 0))
            .add(sd.gather(weight("embeddings.position_embeddings.weight"), positions, 0));
    x = layerNorm(x.reshape(-1, 384), "embeddings.LayerNorm");
    for (int layer = 0; layer < 6; layer++) {
      String p = "encoder.layer." + layer + ".";
      SDVariable q = torchLinear(x, p + "attention.self.query").reshape(byHead).permute(0, 2, 1, 3);
      SDVariable k = torchLinear(x, p + "attention.self.key").reshape(byHead).permute(0, 2, 3, 1);
      SDVariable v = torchLinear(x, p + "attention.self.value").reshape(byHead).permute(0, 2, 1, 3);
      SDVariable attention = sd.nn.softmax(q.mmul(k).div(Math.sqrt(32)).add(penalty), -1);
      SDVariable context = attention.mmul(v).permute(0, 2, 1, 3).reshape(-1, 384);
      x = layerNorm(torchLinear(context, p + "attention.output.dense").add(x),
          p + "attention.output.LayerNorm");
      SDVariable h = torchLinear(x, p + "intermediate.dense");
      h = h.mul(sd.math.erf(h.div(Math.sqrt(2))).add(1))
              .mul(0.5); // ND4J's own gelu ops are approximations.
      x = layerNorm(torchLinear(h, p + "output.dense").add(x), p + "output.LayerNorm");
    }
    x = sd.reshape("last_hidden_state", x,
        sd.concat(0, shape, sd.constant(Nd4j.createFromArray(new long[] {384}))));
    SDVariable counted = sd.expandDims(mask, 2), mean = x.mul(counted).sum(1).div(counted.sum(1));
    mean.div("embedding", sd.norm2(mean, true, 1));
  }

  static SDVariable mobileConv(SDVariable x, String name, int stride) throws IOException {
    SDVariable w = weight(name + ".weight");
    long k = w.getShape()[0];
    var config = Conv2DConfig.builder()
                     .kH(k)
                     .kW(k)
                     .sH(stride)
                     .sW(stride)
                     .paddingMode(PaddingMode.SAME)
                     .dataFormat("NHWC")
                     .build();
    x = batchNorm(name.endsWith("depthwise") ? sd.cnn.depthWiseConv2d(x, w, config)
                                             : sd.cnn.conv2d(x, w, config),
        name + ".bn", 3);
    return name.endsWith("project") ? x : sd.nn.relu6(x, 0);
  }

  static void mobilenet() throws IOException {
    SDVariable x = mobileConv(sd.placeHolder("image", DataType.FLOAT, -1, 224, 224, 3), "stem", 2);
    for (int i = 0; i < 17; i++) {
      SDVariable y = i == 0 ? x : mobileConv(x, "block" + i + ".expand", 1);
      y = mobileConv(
          mobileConv(y, "block" + i + ".depthwise", Set.of(1, 3, 6, 13).contains(i) ? 2 : 1),
          "block" + i + ".project", 1);
      x = Set.of(0, 1, 3, 6, 10, 13, 16).contains(i)
          ? y
          : x.add(y); // No shortcut where the width changes.
    }
    sd.nn.linear(
        "logits", mobileConv(x, "head", 1).mean(1, 2), weight("fc.weight"), weight("fc.bias"));
  }

  static void shortChain() {
    SDVariable a = sd.placeHolder("a", DataType.FLOAT, -1);
    sd.math.tanh("output", a.mul(sd.placeHolder("b", DataType.FLOAT, -1)).add(a));
  }

  static void lstm() throws IOException {
    SDVariable x = sd.placeHolder("sequence", DataType.FLOAT, -1, -1, 64);
    for (String p : new String[] {"lstm0.", "lstm1."}) {
      var layer = LSTMLayerWeights.builder()
                      .weights(weight(p + "input"))
                      .rWeights(weight(p + "recurrent"))
                      .bias(weight(p + "bias"))
                      .build();
      x = sd.rnn.lstmLayer(
          x, layer, LSTMLayerConfig.builder().lstmdataformat(LSTMDataFormat.NTS).build())[0];
    }
    sd.nn.linear("logits", x.get(SDIndex.all(), SDIndex.point(-1), SDIndex.all()),
        weight("fc.weight"), weight("fc.bias"));
  }

  public static void main(String[] args) throws Exception {
    weights = Path.of(args[1]);
    switch (args[0]) {
      case "chain3" -> shortChain();
      case "chain8" -> chain(true);
      case "chain8_arith" -> chain(false);
      case "resnet18_api" -> resnet18();
      case "minilm" -> minilm();
      case "mobilenet" -> mobilenet();
      case "lstm" -> lstm();
      default -> throw new IllegalArgumentException("no model named " + args[0]);
    }
    sd.save(new File(args[2]), false);
  }
}
