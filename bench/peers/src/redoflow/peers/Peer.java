package redoflow.peers;

import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import java.util.Properties;

/** One parser under comparison. {@link Adapter} does the rest of the protocol. */
interface Peer {
  String version() throws IOException;

  /** What the timed work includes at the parse level. */
  String parseNote() throws IOException;

  /** Called once for each table, outside the timing. {@code columns} are rows of ALL_TAB_COLS. */
  Splitter forTable(String schema, String table, List<JsonNode> columns);

  interface Splitter {
    Change split(String sql) throws Exception;
  }

  interface Change {
    /** Writes the members op, before and after into an open object. */
    void write(JsonGenerator json) throws IOException;
  }

  /** The version of the jar that is really on the class path. */
  static String jarVersion(String group, String artifact) throws IOException {
    String path = "/META-INF/maven/" + group + "/" + artifact + "/pom.properties";
    try (InputStream in = Peer.class.getResourceAsStream(path)) {
      Properties properties = new Properties();
      if (in != null) {
        properties.load(in);
      }
      return properties.getProperty("version", "unknown");
    }
  }
}
