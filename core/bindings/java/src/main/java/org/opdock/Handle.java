package org.opdock;

import java.lang.ref.Cleaner;

/** Stands for native memory, which is freed when it is closed, or else after it is collected. */
public abstract class Handle implements AutoCloseable {
  private static final Cleaner CLEANER = Cleaner.create();

  /** Native code reads this from the handle, which thus stays reachable during the call. */
  private final long number;
  private final Cleaner.Cleanable cleanable;

  Handle(long number) {
    this.number = number;
    this.cleanable = CLEANER.register(this, () -> Native.close(number, true));
  }

  /** Frees it, once the calls in progress are done. Closing it again does nothing. */
  @Override
  public void close() {
    Native.close(number, false);
    cleanable.clean();
  }
}
