package org.opdock;

import java.nio.charset.StandardCharsets;

/** Any failure of opdock. The message names the cause and the values received. */
public class OpdockException extends RuntimeException {
  private static final long serialVersionUID = 1;

  OpdockException(String message) {
    super(message);
  }

  OpdockException(byte[] message) {
    this(new String(message, StandardCharsets.UTF_8));
  }
}
