package redoflow;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;

/**
 * Reads what native/reply.cpp packs: 32-bit words, then text. A text is two words, its offset and
 * its size.
 *
 * <pre>
 * reply    the text's start, whether it is all ASCII, then results or one table
 * result   a failure or a change
 * failure  -1, cause, byte offset, message
 * change   operation, flags, table slot, table serial (high, low), ROWID, the three lists' sizes,
 *          fields before, fields after, changed indexes
 * field    text, column * 256 + kind
 * table    PDB, schema, name, number of columns, columns
 * column   name, type, precision, scale, nullable, key position
 * </pre>
 */
final class Reply {
  static final int FIELD_WORDS = 3;

  private static final VarHandle WORDS =
      MethodHandles.byteArrayViewVarHandle(int[].class, ByteOrder.nativeOrder());
  private static final Change.Operation[] OPERATIONS = Change.Operation.values();
  private static final int FAILED = -1;
  private static final int UNKNOWN = Integer.MIN_VALUE;

  interface Tables {
    Table find(int slot, long serial);
  }

  private final byte[] bytes;
  private final int textStart;
  private final boolean ascii;
  private int next; // Only the parsing thread moves this; rows read by position.

  Reply(byte[] bytes) {
    this.bytes = bytes;
    textStart = nextWord();
    ascii = nextWord() == 1;
  }

  int word(int position) {
    return (int) WORDS.get(bytes, position * Integer.BYTES);
  }

  @SuppressWarnings("deprecation") // Right for ASCII, and the one constructor that only copies.
  String text(int position) {
    int start = textStart + word(position);
    int size = word(position + 1);
    return ascii
        ? new String(bytes, 0, start, size)
        : new String(bytes, start, size, StandardCharsets.UTF_8);
  }

  Result nextResult(Tables tables) {
    int operation = nextWord();
    if (operation == FAILED) {
      return new Result(
          null, new Failure(Failure.Cause.values()[nextWord()], nextWord(), nextText()));
    }
    int flags = nextWord();
    Table table =
        tables.find(nextWord(), (long) nextWord() << 32 | Integer.toUnsignedLong(nextWord()));
    String rowId = nextText();
    int beforeSize = nextWord();
    int afterSize = nextWord();
    int[] changed = new int[nextWord()];
    Row before = nextRow(table, beforeSize);
    Row after = nextRow(table, afterSize);
    for (int i = 0; i < changed.length; i++) {
      changed[i] = nextWord();
    }
    return new Result(
        new Change(OPERATIONS[operation], flags, table, rowId, before, after, changed), null);
  }

  Table nextTable() {
    String pdb = nextText();
    String schema = nextText();
    String name = nextText();
    List<Column> columns = new ArrayList<>();
    for (int left = nextWord(); left > 0; left--) {
      columns.add(
          new Column(nextText(), nextText(), nextNumber(), nextNumber(), nextFlag(), nextWord()));
    }
    return new Table(pdb, schema, name, columns);
  }

  private Row nextRow(Table table, int size) {
    Row row = new Row(this, next, size, table);
    next += size * FIELD_WORDS;
    return row;
  }

  private int nextWord() {
    return word(next++);
  }

  private String nextText() {
    next += 2;
    return text(next - 2);
  }

  private OptionalInt nextNumber() {
    int number = nextWord();
    return number == UNKNOWN ? OptionalInt.empty() : OptionalInt.of(number);
  }

  private Optional<Boolean> nextFlag() {
    int flag = nextWord();
    return flag == UNKNOWN ? Optional.empty() : Optional.of(flag == 1);
  }
}
