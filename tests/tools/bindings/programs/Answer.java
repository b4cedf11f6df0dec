import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.math.BigDecimal;
import java.nio.file.Path;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.LocalDateTime;
import java.time.OffsetDateTime;
import java.time.Period;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import redoflow.Change;
import redoflow.Kind;
import redoflow.RedoParser;
import redoflow.Result;
import redoflow.Row;

/** Answers the requests of test_same_values.py through the jar. */
public final class Answer {
  private final Map<String, String> options = new HashMap<>();
  private final List<Path> dictionaries = new ArrayList<>();
  private final List<String> batch = new ArrayList<>();
  private String pdb = "";
  private RedoParser parser;

  public static void main(String[] arguments) throws IOException {
    Answer current = null;
    for (String line : new String(System.in.readAllBytes(), UTF_8).split("\n")) {
      String[] words = line.split(" ", -1);
      List<String> texts =
          Arrays.stream(words)
              .skip(1)
              .map(word -> new String(HexFormat.of().parseHex(word), UTF_8))
              .toList();
      if (words[0].equals("new")) {
        current = new Answer(); // The last parser is left to the cleaner.
        System.out.println("new");
      } else {
        current.follow(words[0], texts);
      }
    }
  }

  private void follow(String verb, List<String> texts) throws IOException {
    if (verb.equals("option")) {
      options.put(texts.get(0), texts.get(1));
    } else if (verb.equals("dictionary")) {
      dictionaries.add(Path.of(texts.get(0)));
    } else if (verb.equals("ddl")) {
      parser().followDdl(texts.get(0), texts.get(1), texts.get(2));
    } else if (verb.equals("sql")) {
      batch.add(texts.get(0));
      pdb = texts.get(1);
    } else {
      parser().parseAll(batch, pdb).forEach(Answer::put);
      batch.clear();
    }
  }

  private RedoParser parser() throws IOException {
    if (parser == null) {
      parser = new RedoParser(options);
      for (Path each : dictionaries) {
        parser.loadDictionary(each);
      }
    }
    return parser;
  }

  private static void put(Result result) {
    if (result.failure().isPresent()) {
      System.out.println("refused " + hex(result.failure().get().message()));
      return;
    }
    Change change = result.change();
    System.out.println(
        join(
            " ",
            "change",
            change.operation().ordinal(),
            hex(change.table().schema()),
            hex(change.table().name()),
            hex(change.rowId().orElse("")),
            change.repaired() ? 1 : 0));
    put("before", change.before());
    put("after", change.after());
    change.changed().forEach(name -> System.out.println("changed " + hex(name)));
  }

  private static void put(String image, Row row) {
    for (int i = 0; i < row.size(); i++) {
      boolean empty = row.kind(i) == Kind.NULL || row.kind(i) == Kind.UNAVAILABLE;
      String name = row.column(i).name();
      System.out.println(
          join(
              " ",
              image,
              hex(name),
              row.kind(i).ordinal(),
              empty ? "" : hex(row.text(i)),
              empty ? "" : parts(row, name)));
    }
  }

  private static String parts(Row row, String column) {
    try {
      return parts(row.get(column, Object.class));
    } catch (DateTimeException noSuchDay) {
      return "julian";
    }
  }

  private static String parts(Object value) {
    if (value instanceof LocalDateTime time) {
      return join(
          ",",
          time.getYear(),
          time.getMonthValue(),
          time.getDayOfMonth(),
          time.getHour(),
          time.getMinute(),
          time.getSecond(),
          time.getNano());
    } else if (value instanceof OffsetDateTime time) {
      return join(",", parts(time.toLocalDateTime()), time.getOffset().getTotalSeconds() / 60);
    } else if (value instanceof Period length) {
      return join(",", length.toTotalMonths(), 0, 0);
    } else if (value instanceof Duration length) {
      int sign = length.isNegative() ? -1 : 1;
      return join(",", 0, sign * length.abs().getSeconds(), sign * length.abs().getNano());
    } else if (value instanceof byte[] bytes) {
      return HexFormat.of().formatHex(bytes);
    } else if (value instanceof Float number) {
      return "float:" + number.doubleValue();
    }
    return value instanceof BigDecimal || value instanceof Double || value instanceof Boolean
        ? value.toString()
        : "";
  }

  private static String hex(String text) {
    return HexFormat.of().formatHex(text.getBytes(UTF_8));
  }

  private static String join(String between, Object... parts) {
    return Arrays.stream(parts).map(String::valueOf).collect(Collectors.joining(between));
  }
}
