package redoflow;

import java.math.BigDecimal;
import java.time.Duration;
import java.time.LocalDateTime;
import java.time.OffsetDateTime;
import java.time.Period;
import java.time.ZoneOffset;
import java.util.HexFormat;

/** Java's objects from the parser's canonical text, which is already checked. */
final class Values {
  private static final int ZONE_LENGTH = "+05:30".length();

  private Values() {}

  static Object of(Kind kind, String text, Column column) {
    return switch (kind) {
      case DECIMAL -> new BigDecimal(text);
      case BINARY_FLOAT, NON_FINITE -> binaryFloat(text, column);
      case BOOLEAN -> Boolean.valueOf(text);
      case BYTES -> HexFormat.of().parseHex(text);
      case DATE, TIMESTAMP -> dateTime(text);
      case ZONED_TIMESTAMP -> OffsetDateTime.of(dateTime(text), offset(text));
      case YEAR_MONTH_INTERVAL -> Period.parse(text);
      case DAY_SECOND_INTERVAL -> Duration.parse(text);
      case NULL, TEXT, UNAVAILABLE -> text;
    };
  }

  private static Number binaryFloat(String text, Column column) {
    if (column.type().equals("BINARY_FLOAT")) {
      return Float.valueOf(text);
    }
    return Double.valueOf(text);
  }

  // Only the year varies in length, so the other fields have fixed places after it.
  private static LocalDateTime dateTime(String text) {
    int at = text.indexOf('-', 1);
    int nanosecond = text.length() > at + 15 ? number(text, at + 16, 9) : 0;
    return LocalDateTime.of(
        number(text, 0, at),
        number(text, at + 1, 2),
        number(text, at + 4, 2),
        number(text, at + 7, 2),
        number(text, at + 10, 2),
        number(text, at + 13, 2),
        nanosecond);
  }

  private static ZoneOffset offset(String text) {
    return ZoneOffset.of(text.substring(text.length() - ZONE_LENGTH));
  }

  private static int number(String text, int start, int length) {
    return Integer.parseInt(text, start, start + length, 10);
  }
}
