package redoflow;

import java.io.Serializable;

/**
 * Why a statement was refused. It never holds a row's values, so it is safe to log.
 *
 * @param byteOffset from the start of the statement, in UTF-8
 * @param message place, cause and cure
 */
public record Failure(Cause cause, int byteOffset, String message) implements Serializable {
  // In the order of redoflow_cause.
  public enum Cause {
    /** The text ends early, as when a CSF piece is missing. */
    TRUNCATED,
    UNEXPECTED_TEXT,
    /** A value does not fit its type. */
    BAD_VALUE,
    /** The string has a lone surrogate. */
    BAD_ENCODING,
    /** The statement is past one of the max- options. */
    OVER_LIMIT
  }
}
