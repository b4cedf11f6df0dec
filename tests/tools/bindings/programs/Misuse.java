import java.io.FileNotFoundException;
import java.io.IOException;
import java.math.BigDecimal;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.DateTimeException;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.NoSuchElementException;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import redoflow.Column;
import redoflow.Failure;
import redoflow.RedoParseException;
import redoflow.RedoParser;
import redoflow.Result;
import redoflow.Row;

/**
 * Bad input and careless use give Java's ordinary exceptions. The argument is a folder to unpack
 * in.
 */
public final class Misuse {
  public static void main(String[] arguments) throws Exception {
    loadsItsOwnLibrariesOnceItCan(arguments[0]);
    refusesBadSettings();
    refusesBadStatementsOneByOne();
    neverGivesASilentNull();
    keepsResultsOfLongListsAfterClose();
    for (int round = 0; round < 20; round++) {
      survivesACloseAmongThreads();
    }
    System.out.println("done");
  }

  private static void loadsItsOwnLibrariesOnceItCan(String folder) throws IOException {
    System.setProperty("redoflow.tmpdir", folder + "/missing");
    fails(UnsatisfiedLinkError.class, "redoflow.tmpdir", RedoParser::new);
    System.setProperty("redoflow.tmpdir", folder);
    new RedoParser().close();
    List<String> mapped = Files.readAllLines(Path.of("/proc/self/maps"));
    for (String library :
        List.of("libcctz", "libfmt", "libicuuc", "libicudata", "libre2", "libsimdjson")) {
      same(
          List.of(true),
          mapped.stream()
              .filter(line -> line.contains(library))
              .map(line -> line.contains(folder))
              .distinct()
              .toList());
    }
  }

  private static void refusesBadSettings() throws IOException {
    fails(
        IllegalArgumentException.class,
        "no option 'colour'",
        () -> new RedoParser(Map.of("colour", "red")));
    fails(
        IllegalArgumentException.class,
        "Atlantis",
        () -> new RedoParser(Map.of("db-time-zone", "Atlantis")));
    fails(
        IllegalArgumentException.class,
        "NUL",
        () -> new RedoParser(Map.of("db-time-zone", "UTC\0x")));
    try (RedoParser parser = new RedoParser()) {
      fails(
          FileNotFoundException.class,
          "missing.csv",
          () -> parser.loadDictionary(Path.of("missing.csv")));
      Path refused = Files.writeString(Path.of("refused.csv"), "A,B\n1,2\n");
      fails(IOException.class, "Cure:", () -> parser.loadDictionary(refused));
      fails(
          NullPointerException.class,
          "",
          () -> parser.parseAll(Arrays.asList(insert("T", "1"), null)));
      fails(NullPointerException.class, "", () -> parser.followDdl("drop table t", null, ""));
      fails(
          IllegalArgumentException.class,
          "container",
          () -> parser.parseAll(List.of("x"), "\uD800"));
      same(List.of(), parser.parseAll(List.of()));
    }
  }

  private static void refusesBadStatementsOneByOne() {
    try (RedoParser parser = new RedoParser()) {
      same(List.of(), parser.followDdl("create table t (v number(9,2) primary key)", "S", ""));
      String odd = "\u00f8?\0\uD83D\uDE00";
      String lone = insert("U", "'" + odd + "\uD83D'");
      List<Result> results =
          parser.parseAll(
              List.of("", "commit;", insert("T", "'secret'"), lone, insert("U", "'" + odd + "'")));
      same(
          List.of("TRUNCATED", "UNEXPECTED_TEXT", "BAD_VALUE", "BAD_ENCODING"),
          results.stream()
              .flatMap(each -> each.failure().stream())
              .map(each -> each.cause().name())
              .toList());
      same(lone.indexOf(odd) + 8, results.get(3).failure().map(Failure::byteOffset).get());
      same(odd, results.get(4).change().after().text(0));
      for (int place = 0; place < 40; place++) {
        String text = "x".repeat(place) + odd + "\u6885".repeat(place * 2000) + "y".repeat(place);
        List<Result> pair = parser.parseAll(List.of(lone, insert("U", "'" + text + "'")));
        same(text, pair.get(1).change().after().text(0));
      }
      same(
          false,
          fails(RedoParseException.class, "table S.T, column V", results.get(2)::change)
              .contains("secret"));
      same(
          new Column("V", "NUMBER", OptionalInt.of(9), OptionalInt.of(2), Optional.of(false), 1),
          parser.parse(insert("T", "'1'")).after().column(0));
    }
  }

  private static void neverGivesASilentNull() {
    try (RedoParser parser = new RedoParser()) {
      parser.followDdl("create table b (v boolean)", "S", "");
      same(true, parser.parse(insert("B", "'TRUE'")).after().get("V", Boolean.class));
      same(null, parser.parse(insert("T", "NULL")).after().get("V", BigDecimal.class));
      Row text = parser.parse(insert("T", "'7'")).after();
      fails(ClassCastException.class, "load a dictionary", () -> text.get("V", BigDecimal.class));
      fails(NoSuchElementException.class, "column W", () -> text.get("W", String.class));
      fails(IndexOutOfBoundsException.class, "", () -> text.text(1));
      Row unavailable = parser.parse(insert("T", "Unsupported Type")).after();
      fails(NoSuchElementException.class, "does not hold", () -> unavailable.get(0));
      Row julian = parser.parse(insert("T", "TO_DATE('1500-02-29', 'YYYY-MM-DD')")).after();
      same(false, fails(DateTimeException.class, "text()", () -> julian.get(0)).contains("1500"));
      same("1500-02-29T00:00:00", julian.text(0));
    }
  }

  private static void keepsResultsOfLongListsAfterClose() {
    RedoParser parser = new RedoParser();
    List<Result> results = parser.parseAll(numbered(0, 20_000));
    parser.close();
    parser.close();
    checkNumbered(0, 20_000, results);
    fails(IllegalStateException.class, "closed", () -> parser.parseAll(List.of()));
    fails(
        IllegalStateException.class, "closed", () -> parser.loadDictionary(Path.of("refused.csv")));
    fails(IllegalStateException.class, "closed", () -> parser.followDdl("drop table t", "", ""));
  }

  private static void survivesACloseAmongThreads() throws Exception {
    RedoParser parser = new RedoParser();
    CountDownLatch busy = new CountDownLatch(4);
    ExecutorService threads = Executors.newCachedThreadPool();
    List<Future<String>> endings =
        IntStream.range(0, 4)
            .mapToObj(
                thread ->
                    threads.submit(
                        () -> {
                          return fails(
                              IllegalStateException.class,
                              "closed",
                              () -> {
                                for (int round = 0; ; round++) {
                                  try {
                                    checkNumbered(
                                        thread * 1000,
                                        50,
                                        parser.parseAll(numbered(thread * 1000, 50)));
                                  } finally {
                                    if (round == 0) {
                                      busy.countDown();
                                    }
                                  }
                                }
                              });
                        }))
            .toList();
    threads.shutdown();
    busy.await();
    parser.close();
    for (Future<String> ending : endings) {
      ending.get();
    }
  }

  private static List<String> numbered(int first, int count) {
    return IntStream.range(first, first + count)
        .mapToObj(n -> insert("T" + n % 300, "'it''s " + n + "'"))
        .toList();
  }

  private static void checkNumbered(int first, int count, List<Result> results) {
    same(count, results.size());
    for (int i = 0; i < count; i++) {
      same("T" + (first + i) % 300, results.get(i).change().table().name());
      same("it's " + (first + i), results.get(i).change().after().get("V", String.class));
    }
  }

  private static String insert(String table, String value) {
    return "insert into \"S\".\"" + table + "\"(\"V\") values (" + value + ")";
  }

  private static void same(Object wanted, Object given) {
    if (!Objects.equals(wanted, given)) {
      throw new AssertionError(given + " instead of " + wanted);
    }
  }

  private static String fails(Class<? extends Throwable> type, String words, Callable<?> work) {
    try {
      work.call();
    } catch (Throwable error) {
      if (error.getClass() != type || !String.valueOf(error.getMessage()).contains(words)) {
        throw new AssertionError("not the wanted " + type + " with: " + words, error);
      }
      return error.getMessage();
    }
    throw new AssertionError("no " + type);
  }
}
