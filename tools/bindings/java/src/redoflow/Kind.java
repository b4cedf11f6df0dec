package redoflow;

import java.math.BigDecimal;
import java.time.Duration;
import java.time.LocalDateTime;
import java.time.OffsetDateTime;
import java.time.Period;

/**
 * What a value is, and so which class {@link Row#get(int)} gives. In the order of redoflow_kind.
 */
public enum Kind {
  NULL,
  /** A {@link BigDecimal} with every digit, not rescaled. */
  DECIMAL,
  /** A {@link Float} in a BINARY_FLOAT column, else a {@link Double}. */
  BINARY_FLOAT,
  /** A {@link Boolean}. */
  BOOLEAN,
  /**
   * NaN or an infinity, which a NUMBER can hold too. The classes are those of {@link
   * #BINARY_FLOAT}.
   */
  NON_FINITE,
  /** A {@link String}. */
  TEXT,
  /** A {@code byte[]}. */
  BYTES,
  /** A {@link LocalDateTime}. */
  DATE,
  /** A {@link LocalDateTime}. */
  TIMESTAMP,
  /** An {@link OffsetDateTime}. */
  ZONED_TIMESTAMP,
  /** A {@link Period}. */
  YEAR_MONTH_INTERVAL,
  /** A {@link Duration}. */
  DAY_SECOND_INTERVAL,
  /** Changed or logged, but the redo does not hold the value. */
  UNAVAILABLE
}
