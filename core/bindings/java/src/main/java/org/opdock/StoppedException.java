package org.opdock;

/** A run whose time was up. The graph stays usable. */
public final class StoppedException extends OpdockException {
  private static final long serialVersionUID = 1;

  StoppedException(byte[] message) {
    super(message);
  }
}
