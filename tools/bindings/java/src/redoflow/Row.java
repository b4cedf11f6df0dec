package redoflow;

import java.time.DateTimeException;
import java.util.NoSuchElementException;
import java.util.Objects;

/**
 * The logged columns of one image, in the statement's order. A value is converted each time that it
 * is asked for, and not before.
 *
 * <p>Null always means SQL's NULL. A column that was not logged is not in the row, and asking for
 * an {@linkplain Kind#UNAVAILABLE unavailable} value throws {@link NoSuchElementException}.
 */
public final class Row {
  private static final Kind[] KINDS = Kind.values();

  private final Reply reply;
  private final int start;
  private final int size;
  private final Table table;

  Row(Reply reply, int start, int size, Table table) {
    this.reply = reply;
    this.start = start;
    this.size = size;
    this.table = table;
  }

  public int size() {
    return size;
  }

  public Column column(int index) {
    return table.columns().get(columnIndex(index));
  }

  /**
   * Gives -1 when the column was not logged. Names are as Oracle spells them, and mind letter case.
   */
  public int indexOf(String column) {
    int wanted = table.indexOf(column);
    if (wanted >= 0 && wanted < size && columnIndex(wanted) == wanted) {
      return wanted; // As when all are logged.
    }
    int index = size - 1;
    while (index >= 0 && columnIndex(index) != wanted) {
      index--;
    }
    return index;
  }

  public Kind kind(int index) {
    return KINDS[reply.word(position(index) + 2) & 0xFF];
  }

  /**
   * The value as in redoflow's JSON records, such as -0.075 or 2031-07-09T18:05:42. It loses
   * nothing.
   */
  public String text(int index) {
    Kind kind = kind(index);
    if (kind == Kind.UNAVAILABLE) {
      throw new NoSuchElementException(
          place(index) + ": the redo does not hold the value. Cure: ask for kind().");
    }
    return kind == Kind.NULL ? null : reply.text(position(index));
  }

  /**
   * The value, of the class that its {@link Kind} names.
   *
   * @throws DateTimeException for a leap day that only Oracle's Julian calendar has, such as
   *     1500-02-29
   */
  public Object get(int index) {
    try {
      return Values.of(kind(index), text(index), column(index));
    } catch (DateTimeException showsTheValue) {
      throw new DateTimeException(
          place(index) + ": java.time has no such date. Cure: read it with text().");
    }
  }

  /**
   * The value of the column of this name.
   *
   * @throws NoSuchElementException when the column was not logged
   * @throws ClassCastException when the value is of another class
   */
  public <T> T get(String column, Class<T> type) {
    int index = indexOf(column);
    if (index < 0) {
      throw new NoSuchElementException(
          "table "
              + table
              + ", column "
              + column
              + ": it is not in this image. Cure: ask indexOf() first.");
    }
    Object value = get(index);
    if (value != null && !type.isInstance(value)) {
      String cure =
          column(index).type().isEmpty()
              ? "load a dictionary that has the column"
              : "ask for kind()";
      throw new ClassCastException(
          "%s: the value is a %s, not a %s. Cure: %s."
              .formatted(
                  place(index), value.getClass().getSimpleName(), type.getSimpleName(), cure));
    }
    return type.cast(value);
  }

  private int position(int index) {
    return start + Objects.checkIndex(index, size) * Reply.FIELD_WORDS;
  }

  private int columnIndex(int index) {
    return reply.word(position(index) + 2) >> 8;
  }

  private String place(int index) {
    return "table " + table + ", column " + column(index).name();
  }
}
