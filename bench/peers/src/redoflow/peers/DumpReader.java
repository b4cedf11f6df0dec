package redoflow.peers;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import java.io.Closeable;
import java.io.File;
import java.io.IOException;

/** Streams the inserts, updates and deletes of a JSON Lines dump, with CSF pieces joined. */
final class DumpReader implements Closeable {
  private final JsonParser json;
  private final StringBuilder pieces = new StringBuilder();
  private int code;
  private boolean continues;

  long scn;
  String time;
  String xid;
  String schema;
  String table;
  String rowId;
  String user;
  String sql;

  DumpReader(JsonFactory factory, File file) throws IOException {
    json = factory.createParser(file);
  }

  /** Moves to the next change; false at the end. */
  boolean next() throws IOException {
    pieces.setLength(0);
    while (json.nextToken() == JsonToken.START_OBJECT) {
      readRow();
      if (code < 1 || code > 3) {
        continue;
      }
      if (continues) {
        pieces.append(sql);
        continue;
      }
      if (pieces.length() > 0) {
        sql = pieces.append(sql).toString();
      }
      return true;
    }
    return false;
  }

  private void readRow() throws IOException {
    continues = false;
    for (String key = json.nextFieldName(); key != null; key = json.nextFieldName()) {
      json.nextToken();
      switch (key) {
        case "SCN" -> scn = json.getValueAsLong();
        case "TIMESTAMP" -> time = json.getValueAsString();
        case "XID" -> xid = json.getValueAsString();
        case "OPERATION_CODE" -> code = json.getValueAsInt();
        case "SEG_OWNER" -> schema = json.getValueAsString();
        case "TABLE_NAME" -> table = json.getValueAsString();
        case "ROW_ID" -> rowId = json.getValueAsString();
        case "USERNAME" -> user = json.getValueAsString();
        case "CSF" -> continues = json.getValueAsInt() == 1;
        case "SQL_REDO" -> sql = json.getValueAsString();
        default -> json.skipChildren();
      }
    }
  }

  @Override
  public void close() throws IOException {
    json.close();
  }
}
