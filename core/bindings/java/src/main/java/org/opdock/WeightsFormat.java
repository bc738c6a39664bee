package org.opdock;

/** The order of the axes of a convolution's weights. The names and ordinals are ND4J's. */
public enum WeightsFormat {
  /** [kH, kW, iC, oC]. */
  YXIO,
  /** [oC, iC, kH, kW]. */
  OIYX,
  /** [oC, kH, kW, iC]. */
  OYXI;

  /** A copy, in another format, of 1-D, 2-D or 3-D weights that are in this one. */
  public Tensor convert(Tensor weights, WeightsFormat to) {
    return new Tensor(Native.convertWeights(weights, ordinal(), to.ordinal()));
  }
}
