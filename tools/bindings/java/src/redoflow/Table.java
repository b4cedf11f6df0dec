package redoflow;

import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * A table as one parser has met it. Its changes share one object for as long as its columns stay
 * the same.
 */
public final class Table {
  private final String pdb;
  private final String schema;
  private final String name;
  private final List<Column> columns;
  private final Map<String, Integer> indexByName = new HashMap<>();

  Table(String pdb, String schema, String name, List<Column> columns) {
    this.pdb = pdb;
    this.schema = schema;
    this.name = name;
    this.columns = List.copyOf(columns);
    for (int i = 0; i < columns.size(); i++) {
      indexByName.put(columns.get(i).name(), i);
    }
  }

  /** Empty when none was given. */
  public String pdb() {
    return pdb;
  }

  /** Empty when the statement names none. */
  public String schema() {
    return schema;
  }

  public String name() {
    return name;
  }

  /** The dictionary's, then any others met so far. */
  public List<Column> columns() {
    return columns;
  }

  int indexOf(String column) {
    return indexByName.getOrDefault(column, -1);
  }

  @Override
  public String toString() {
    return schema.isEmpty() ? name : schema + "." + name;
  }
}
