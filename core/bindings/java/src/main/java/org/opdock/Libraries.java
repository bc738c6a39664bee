package org.opdock;

import java.io.File;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.util.Locale;
import java.util.zip.ZipEntry;
import java.util.zip.ZipInputStream;

/** Loads the native libraries that the jar holds. */
final class Libraries {
  private Libraries() {}

  /**
   * Unpacks them into a new private folder, loads the core, has {@code start} load its plugins, and
   * removes the folder. Loaded libraries need no files, so nothing is left if the JVM is killed.
   */
  static void load(Runnable start) {
    String platform = System.getProperty("os.name").toLowerCase(Locale.ROOT) + "-"
        + System.getProperty("os.arch").replace("amd64", "x86_64");
    try (InputStream archive = Libraries.class.getResourceAsStream(platform + ".zip")) {
      if (archive == null) {
        throw new UnsatisfiedLinkError("this opdock jar has no libraries for " + platform);
      }
      File folder = Files.createTempDirectory("opdock").toAbsolutePath().toFile();
      try {
        unpack(new ZipInputStream(archive), folder);
        System.load(new File(folder, "libopdock_jni.so").getPath());
        start.run();
      } finally {
        remove(folder);
      }
    } catch (IOException error) {
      throw new UnsatisfiedLinkError(
          "opdock cannot unpack its libraries into java.io.tmpdir: " + error);
    }
  }

  private static void unpack(ZipInputStream archive, File folder) throws IOException {
    for (ZipEntry entry = archive.getNextEntry(); entry != null; entry = archive.getNextEntry()) {
      File file = new File(folder, entry.getName());
      Files.createDirectories(file.toPath().getParent());
      try (OutputStream stream = new FileOutputStream(file)) {
        archive.transferTo(stream);
      }
    }
  }

  private static void remove(File file) {
    File[] children = file.listFiles();
    for (File child : children == null ? new File[0] : children) {
      remove(child);
    }
    file.delete();
  }
}
