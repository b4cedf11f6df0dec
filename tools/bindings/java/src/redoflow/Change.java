package redoflow;

import java.util.Arrays;
import java.util.List;
import java.util.Optional;

/** One parsed statement. */
public final class Change {
  // In the order of redoflow_operation.
  public enum Operation {
    INSERT,
    UPDATE,
    DELETE,
    SELECT_FOR_UPDATE
  }

  // The values of redoflow_flag.
  private static final int REPAIRED = 1;
  private static final int LOST_TIME_OF_DAY = 2;
  private static final int LOST_REGION = 4;

  private final Operation operation;
  private final int flags;
  private final Table table;
  private final String rowId;
  private final Row before;
  private final Row after;
  private final int[] changed;

  Change(
      Operation operation,
      int flags,
      Table table,
      String rowId,
      Row before,
      Row after,
      int[] changed) {
    this.operation = operation;
    this.flags = flags;
    this.table = table;
    this.rowId = rowId;
    this.before = before;
    this.after = after;
    this.changed = changed;
  }

  public Operation operation() {
    return operation;
  }

  public Table table() {
    return table;
  }

  /** The statement's ROWID term. */
  public Optional<String> rowId() {
    return rowId.isEmpty() ? Optional.empty() : Optional.of(rowId);
  }

  /** The where clause, which holds the old values. Empty in an insert. */
  public Row before() {
    return before;
  }

  /** An insert's values, or {@link #before} overlaid with the set list. Empty in a delete. */
  public Row after() {
    return after;
  }

  /** The set list's columns, in its order. */
  public List<String> changed() {
    return Arrays.stream(changed).mapToObj(index -> after.column(index).name()).toList();
  }

  /** Whether it was read only after undoubled quotes were repaired. */
  public boolean repaired() {
    return (flags & REPAIRED) != 0;
  }

  /** Whether a date's mask has no time, so that the value reads as midnight. */
  public boolean lostTimeOfDay() {
    return (flags & LOST_TIME_OF_DAY) != 0;
  }

  /** Always false: an unknown region is an error. */
  public boolean lostRegion() {
    return (flags & LOST_REGION) != 0;
  }
}
