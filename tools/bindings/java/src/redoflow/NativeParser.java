package redoflow;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.FileNotFoundException;
import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * Owns one native parser. Its lock keeps a second thread, and {@link #close}, out of a call in
 * progress.
 */
final class NativeParser {
  // The values of redoflow_status.
  private static final int OK = 0;
  private static final int BAD_ARGUMENT = 1;
  private static final int CANNOT_OPEN = 2;
  private static final int BAD_INPUT = 3;
  private static final int NO_MEMORY = 4;

  // A long list crosses in batches of this much SQL, which stay in the CPU's cache.
  private static final int BATCH_CHARS = 64 * 1024;

  private record CachedTable(long serial, Table table) {}

  private long address;
  private CachedTable[] tables = new CachedTable[16];
  private final char[] room = new char[BATCH_CHARS];

  NativeParser() {
    NativeLibrary.load();
    address = create();
  }

  synchronized void close() {
    if (address != 0) {
      destroy(address);
      address = 0;
    }
  }

  synchronized void setOption(String name, String value) {
    if (name.indexOf(0) >= 0 || value.indexOf(0) >= 0) {
      throw new IllegalArgumentException("an option cannot hold the character NUL");
    }
    check(setOption(address(), encode(name), encode(value)));
  }

  synchronized List<String> loadDictionary(Path file) throws IOException {
    Charset ofFileNames = Charset.forName(System.getProperty("native.encoding"));
    int status = loadDictionary(address(), file.toFile().getPath().getBytes(ofFileNames));
    if (status == CANNOT_OPEN || status == BAD_INPUT) {
      throw status == CANNOT_OPEN
          ? new FileNotFoundException(message())
          : new IOException(message());
    }
    check(status);
    return message().lines().toList();
  }

  synchronized List<String> followDdl(String sql, String pdb, String owner) {
    check(followDdl(address(), encode(sql), encode(pdb), encode(owner)));
    return message().lines().toList();
  }

  synchronized List<Result> parse(String[] statements, String pdb) {
    long open = address();
    byte[] container = encode(pdb);
    List<Result> results = new ArrayList<>(statements.length);
    while (results.size() < statements.length) {
      int first = results.size();
      int next = first + 1;
      long size = statements[first].length();
      while (next < statements.length && (size += statements[next].length() + 1L) <= BATCH_CHARS) {
        next++;
      }
      char[] text =
          statements[first].length() > room.length ? new char[statements[first].length()] : room;
      int[] sizes = new int[next - first];
      for (int i = 0, at = 0; i < sizes.length; at += sizes[i++]) {
        sizes[i] = statements[first + i].length();
        statements[first + i].getChars(0, sizes[i], text, at);
      }
      byte[][] packed = new byte[1][];
      check(parse(open, text, sizes, container, packed));
      Reply reply = new Reply(packed[0]);
      for (int i = 0; i < sizes.length; i++) {
        int index = i;
        results.add(reply.nextResult((slot, serial) -> table(slot, serial, index)));
      }
    }
    return results;
  }

  private Table table(int slot, long serial, int changeIndex) {
    if (slot >= tables.length) {
      tables = Arrays.copyOf(tables, 2 * slot);
    }
    if (tables[slot] == null || tables[slot].serial() != serial) {
      tables[slot] =
          new CachedTable(serial, new Reply(tableOfChange(address, changeIndex)).nextTable());
    }
    return tables[slot].table();
  }

  // getBytes would turn a lone surrogate into '?'. Here it becomes a byte that the parser refuses.
  private static byte[] encode(String text) {
    byte[] bytes = text.getBytes(UTF_8);
    String back = new String(bytes, UTF_8);
    if (!back.equals(text)) {
      int lone = Arrays.mismatch(back.toCharArray(), text.toCharArray());
      bytes[text.substring(0, lone).getBytes(UTF_8).length] = (byte) 0xFF;
    }
    return bytes;
  }

  private long address() {
    if (address == 0) {
      throw new IllegalStateException("the parser is closed");
    }
    return address;
  }

  private String message() {
    return new String(message(address), UTF_8);
  }

  private void check(int status) {
    switch (status) {
      case OK:
        return;
      case BAD_ARGUMENT:
      case BAD_INPUT:
        throw new IllegalArgumentException(message());
      case NO_MEMORY:
        throw new OutOfMemoryError(message());
      default:
        throw new IllegalStateException("a fault in redoflow: " + message());
    }
  }

  private static native long create();

  private static native void destroy(long address);

  private static native byte[] message(long address);

  private static native int setOption(long address, byte[] name, byte[] value);

  private static native int loadDictionary(long address, byte[] path);

  private static native int followDdl(long address, byte[] sql, byte[] pdb, byte[] owner);

  private static native int parse(
      long address, char[] text, int[] sizes, byte[] pdb, byte[][] reply);

  private static native byte[] tableOfChange(long address, int index);
}
