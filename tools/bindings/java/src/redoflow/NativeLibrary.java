package redoflow;

import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/**
 * Loads the native libraries that the jar carries, through a private folder that is removed at
 * once.
 */
final class NativeLibrary {
  private static final String FOLDER_PROPERTY = "redoflow.tmpdir";
  private static boolean loaded;

  private NativeLibrary() {}

  /**
   * After a failure the next call tries again, and so gives the same clear error or finds it
   * mended.
   */
  static synchronized void load() {
    if (loaded) {
      return;
    }
    String parent = System.getProperty(FOLDER_PROPERTY, System.getProperty("java.io.tmpdir"));
    try {
      List<String> names;
      try (InputStream list = open("files")) {
        names = new String(list.readAllBytes(), StandardCharsets.UTF_8).lines().toList();
      }
      loadThrough(Files.createTempDirectory(Path.of(parent).toAbsolutePath(), "redoflow-"), names);
    } catch (IOException cause) {
      throw failure("cannot unpack redoflow's native library in " + parent, "", cause);
    }
  }

  // The first name is ours, and it finds the others beside itself.
  private static void loadThrough(Path folder, List<String> names) throws IOException {
    try {
      for (String name : names) {
        try (InputStream library = open(name)) {
          Files.copy(library, folder.resolve(name));
        }
      }
      System.load(folder.resolve(names.get(0)).toString());
      loaded = true;
    } catch (UnsatisfiedLinkError cause) {
      throw failure(
          "cannot load redoflow's native library", "build the jar on this system, or ", cause);
    } finally {
      // Not through Files: a network file system may keep a loaded file, and that is no reason to
      // fail.
      names.forEach(name -> folder.resolve(name).toFile().delete());
      folder.toFile().delete();
    }
  }

  private static InputStream open(String name) {
    String platform = System.getProperty("os.name") + "-" + System.getProperty("os.arch");
    InputStream in =
        NativeLibrary.class.getResourceAsStream(platform.replace("Linux", "linux") + "/" + name);
    if (in == null) {
      throw new UnsupportedOperationException(
          "this redoflow jar has no library for "
              + platform
              + ". Cure: build it on Linux, on this CPU.");
    }
    return in;
  }

  private static UnsatisfiedLinkError failure(String what, String otherCure, Throwable cause) {
    String form =
        "%s: %s. Cure: %sset the property %s to a folder that allows writing and executing.";
    UnsatisfiedLinkError error =
        new UnsatisfiedLinkError(form.formatted(what, cause, otherCure, FOLDER_PROPERTY));
    error.initCause(cause);
    return error;
  }
}
