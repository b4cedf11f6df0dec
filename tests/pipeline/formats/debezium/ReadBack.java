import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.Duration;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.time.temporal.ChronoUnit;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.Map;
import org.apache.kafka.connect.data.ConnectSchema;
import org.apache.kafka.connect.data.Field;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaAndValue;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.json.JsonConverter;

/**
 * Reads lines of KEY, a tab and VALUE as a sink connector would get them, and prints each as JSON
 * in which a value is its Java class and its text. The argument says whether they have schemas.
 */
public final class ReadBack {
  public static void main(String[] arguments) throws IOException {
    Map<String, JsonConverter> converters = new LinkedHashMap<>();
    for (String part : new String[] {"key", "value"}) {
      converters.put(part, new JsonConverter());
      converters.get(part).configure(Map.of("schemas.enable", arguments[0]), part.equals("key"));
    }
    ObjectMapper json = new ObjectMapper();
    PrintStream out = new PrintStream(System.out, true, UTF_8);
    BufferedReader in = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    for (String line; (line = in.readLine()) != null; ) {
      Map<String, Object> message = new LinkedHashMap<>();
      for (String part : converters.keySet()) {
        String text = line.split("\t")[part.equals("key") ? 0 : 1];
        JsonConverter converter = converters.get(part);
        SchemaAndValue read =
            converter.toConnectData("topic", text.equals("null") ? null : text.getBytes(UTF_8));
        message.put(part, describe(read.schema(), read.value()));
        if (read.schema() != null) {
          ConnectSchema.validateValue(read.schema(), read.value());
          message.put(part + "_schema", converter.asJsonSchema(read.schema()));
        }
      }
      out.println(json.writeValueAsString(message));
    }
  }

  private static Object describe(Schema schema, Object given) {
    if (given == null) return null;
    Object value = schema == null || schema.name() == null ? given : logical(schema.name(), given);
    Map<Object, Object> members = new LinkedHashMap<>();
    if (value instanceof Struct struct) {
      for (Field field : schema.fields())
        members.put(field.name(), describe(field.schema(), struct.get(field)));
      return members;
    }
    if (value instanceof Map<?, ?> map) {
      map.forEach((name, member) -> members.put(name, describe(null, member)));
      return members;
    }
    if (value instanceof byte[] bytes) return "bytes " + HexFormat.of().formatHex(bytes);
    return value.getClass().getSimpleName()
        + " "
        + (value instanceof BigDecimal exact ? exact.toPlainString() : value);
  }

  /** What Debezium's schema names stand for. */
  private static Object logical(String name, Object value) {
    return switch (name) {
      case "io.debezium.data.VariableScaleDecimal" ->
          new BigDecimal(
              new BigInteger(((Struct) value).getBytes("value")),
              ((Struct) value).getInt32("scale"));
      case "io.debezium.time.Timestamp" -> Instant.ofEpochMilli((Long) value);
      case "io.debezium.time.MicroTimestamp" -> Instant.EPOCH.plus((Long) value, ChronoUnit.MICROS);
      case "io.debezium.time.NanoTimestamp" -> Instant.EPOCH.plusNanos((Long) value);
      case "io.debezium.time.ZonedTimestamp" -> OffsetDateTime.parse((String) value);
      case "io.debezium.time.MicroDuration" -> Duration.of((Long) value, ChronoUnit.MICROS);
      default -> value;
    };
  }
}
