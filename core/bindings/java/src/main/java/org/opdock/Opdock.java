package org.opdock;

import java.nio.file.Path;

/** What belongs to the whole process. */
public final class Opdock {
  private Opdock() {}

  /** "MAJOR.MINOR.PATCH". */
  public static String version() {
    return Native.version();
  }

  /**
   * Adds the ops of a plugin library, and gives its name. Loading that file again does nothing. Ops
   * and graphs that were obtained earlier do not see it.
   */
  public static String loadPlugin(Path library) {
    return Native.text(Native.loadPlugin(Native.path(library)));
  }

  /** The most threads that one op uses, its caller's included. */
  public static int threads() {
    return Native.threads();
  }

  /** Sets that limit, from 1 to 1024. */
  public static void setThreads(int count) {
    Native.setThreads(count);
  }
}
