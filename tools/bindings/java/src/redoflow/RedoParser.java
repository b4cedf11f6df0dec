package redoflow;

import java.io.IOException;
import java.lang.ref.Cleaner;
import java.lang.ref.Reference;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/**
 * Turns LogMiner's SQL_REDO into typed changes.
 *
 * <p>A parser gets faster on the tables that it meets, so reuse it. Threads may share one, but they
 * then take turns; for speed give each its own. Results are immutable, hold no native memory and
 * outlive the parser. No argument may be null.
 */
public final class RedoParser implements AutoCloseable {
  private static final Cleaner CLEANER = Cleaner.create();

  private final NativeParser parser = new NativeParser();
  // Each method ends with a fence, or the cleaner could close a parser that is in its last call.
  private final Cleaner.Cleanable cleanable = CLEANER.register(this, parser::close);

  public RedoParser() {}

  /**
   * Takes options by the names of the command line without "--": db-time-zone, db-charset,
   * db-national-charset, date-language, date-format, timestamp-format, timestamp-tz-format,
   * year-pivot, repair-quotes ("true" or "false"), max-statement-size (in bytes), max-columns,
   * max-nesting, and encoding, which is that of dictionary files.
   *
   * @throws IllegalArgumentException for an unknown option, or a value that it cannot take
   */
  public RedoParser(Map<String, String> options) {
    try {
      options.forEach(parser::setOption);
    } catch (RuntimeException refusal) {
      close();
      throw refusal;
    } finally {
      Reference.reachabilityFence(this);
    }
  }

  /**
   * Adds the tables of an ALL_TAB_COLS export or a script of DDL.
   *
   * @return warnings
   * @throws IOException when the file cannot be opened or is refused; no table is then added
   */
  public List<String> loadDictionary(Path file) throws IOException {
    try {
      return parser.loadDictionary(file);
    } finally {
      Reference.reachabilityFence(this);
    }
  }

  /**
   * Applies one DDL statement to the tables. DDL that is not about a table does nothing.
   *
   * @param owner the row's SEG_OWNER, for a name without a schema; may be empty
   * @param pdb the row's SRC_CON_NAME; may be empty
   * @return a warning, when the effect on the columns is unknown
   */
  public List<String> followDdl(String sql, String owner, String pdb) {
    try {
      return parser.followDdl(sql, pdb, owner);
    } finally {
      Reference.reachabilityFence(this);
    }
  }

  /**
   * Parses one whole statement, with its CSF pieces joined.
   *
   * @throws RedoParseException when it is refused
   */
  public Change parse(String statement) {
    return parseAll(List.of(statement)).get(0).change();
  }

  /** Gives one result for each statement. One that is refused does not touch its neighbours. */
  public List<Result> parseAll(List<String> statements) {
    return parseAll(statements, "");
  }

  /** The same, for rows whose SRC_CON_NAME is {@code pdb}. */
  public List<Result> parseAll(List<String> statements, String pdb) {
    try {
      return parser.parse(statements.toArray(new String[0]), pdb);
    } finally {
      Reference.reachabilityFence(this);
    }
  }

  /**
   * Waits for a call in progress, and frees the native memory. Later calls throw
   * IllegalStateException.
   */
  @Override
  public void close() {
    parser.close();
    cleanable.clean();
  }
}
