#include "grammar/split/openings.hpp"

namespace redoflow::grammar::split {
namespace {

// Not the UPDATE of FOR UPDATE OF, GRANT UPDATE ON or a MERGE's UPDATE SET.
bool names_updated_table(lexer ahead) {
  const token table = ahead.next();
  if (table.kind == token_kind::quoted_name) return true;
  if (table.kind != token_kind::word || table.is_any({"OF", "ON", "SET"})) return false;
  const token after = ahead.next();
  return after.is_any({".", "SET"}) || (after.is_name() && ahead.next().is("SET"));
}

bool names_dropped_object(lexer ahead) {
  const token kind = ahead.next();
  if (kind.is("INDEX")) {  // With no name it is the tail of DROP PRIMARY KEY.
    const token index = ahead.next();
    return index.is_name() && !index.starts_line && !index.is_any({"ONLINE", "ADD", "DROP", "MODIFY"});
  }
  return kind.is_any({"TABLE", "VIEW", "MATERIALIZED", "SEQUENCE", "SYNONYM", "PUBLIC", "TRIGGER",
                      "PROCEDURE", "FUNCTION", "PACKAGE", "TYPE", "USER", "ROLE", "TABLESPACE", "DATABASE",
                      "DIRECTORY", "CLUSTER"});
}

bool is_prompt(const token& first, lexer ahead) { return first.is("SQL") && ahead.next().is(">"); }

}  // namespace

bool opens_change(const token& first, lexer ahead) {
  if (first.is_any({"INSERT", "MERGE"})) return ahead.next().is("INTO");
  if (first.is("DELETE")) return ahead.next().is("FROM");
  return first.is("UPDATE") && names_updated_table(ahead);
}

bool opens_row_lock(const token& first, lexer ahead) {
  return first.is("SELECT") && ahead.next().is("*") && ahead.next().is("FROM") &&
         ahead.next().kind == token_kind::quoted_name;
}

bool opens_row_without_sql(const token& first, lexer ahead) {
  if (first.is("XML")) return ahead.next().is("DOC") && ahead.next().is_any({"BEGIN", "END"});
  if (first.is("XML_REDO")) return ahead.next().is(":");
  if (!first.is("UNSUPPORTED")) return false;
  const token after = ahead.next();
  return after.starts_line || after.kind == token_kind::end || after.is(";");
}

bool opens_lob_step(const token& first, lexer ahead) {
  if (first.is("DBMS_LOB")) {
    return ahead.next().is(".") && ahead.next().is_any({"WRITE", "TRIM", "ERASE", "WRITEAPPEND"});
  }
  return first.is_any({"BUF_C", "BUF_B", "BUF_NC", "E_LEN"}) && ahead.next().is(":");
}

bool opens_definition(const token& first, lexer ahead) {
  if (first.is_any({"CREATE", "ALTER", "GRANT", "REVOKE"})) return true;
  if (first.is("DROP")) return names_dropped_object(ahead);
  if (first.is("TRUNCATE")) return ahead.next().is_any({"TABLE", "CLUSTER"});
  if (first.is("RENAME")) return ahead.next().is_name() && ahead.next().is("TO");
  if (first.is("COMMENT")) return ahead.next().is("ON");
  if (first.is("FLASHBACK")) return ahead.next().is("TABLE");
  if (first.is("ANALYZE")) return ahead.next().is_any({"TABLE", "INDEX"});
  return first.is("PURGE") && ahead.next().is_any({"TABLE", "INDEX", "RECYCLEBIN", "DBA_RECYCLEBIN"});
}

bool opens_control(const token& first, lexer ahead) {
  if (first.is("SET")) return ahead.next().is("TRANSACTION");
  if (first.is("LOCK")) return ahead.next().is("TABLE");
  if (first.is("BEGIN")) return !ahead.next().is("BACKUP");
  return first.is_any({"COMMIT", "ROLLBACK", "SAVEPOINT", "DECLARE", "AUDIT", "NOAUDIT"});
}

bool opens_tool_command(const token& first, lexer ahead) {
  if (first.is("SET")) {
    const token setting = ahead.next();
    return setting.kind == token_kind::word && !setting.starts_line &&
           !setting.is_any({"TRANSACTION", "ROLE", "CONSTRAINT", "CONSTRAINTS"});
  }
  return interrupts_with_tool_command(first, ahead) ||
         first.is_any({"CONNECT", "CONN", "DISCONNECT", "SHOW", "COLUMN", "COL", "DEFINE", "UNDEFINE",
                       "VARIABLE", "DESCRIBE", "DESC", "EXECUTE", "EXEC", "CLEAR", "PAUSE"});
}

bool interrupts_with_tool_command(const token& first, lexer ahead) {
  if (first.is("SET")) {
    return ahead.next().is_any({"DEFINE", "ECHO", "FEEDBACK", "HEADING", "LINESIZE", "LONG", "PAGESIZE",
                                "SERVEROUTPUT", "SQLBLANKLINES", "TERMOUT", "TIMING", "TRIMSPOOL", "VERIFY"});
  }
  return first.is_any({"PROMPT", "REM", "REMARK", "SPOOL", "WHENEVER", "EXIT", "QUIT", "@"}) ||
         is_prompt(first, ahead);
}

}  // namespace redoflow::grammar::split
