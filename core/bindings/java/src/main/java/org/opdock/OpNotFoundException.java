package org.opdock;

/** A lookup that found no op. */
public final class OpNotFoundException extends OpdockException {
  private static final long serialVersionUID = 1;

  OpNotFoundException(byte[] message) {
    super(message);
  }
}
