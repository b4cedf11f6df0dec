#include "bench/workload/statement.hpp"

#include <utility>

namespace redoflow::workload {
namespace {

void append_name(std::string_view before, std::string_view name, std::string& sql) {
  sql.append(before) += '"';
  sql.append(name) += '"';
}

void append_table(std::string_view verb, statement& change) {
  append_name(verb, change.target->schema, change.sql);
  append_name(".", change.target->name, change.sql);
}

void append_insert_lists(statement& change) {
  std::string_view separator = "(";
  for (const value& item : change.new_values) {
    append_name(std::exchange(separator, ","), change.target->columns[item.column].name, change.sql);
  }
  separator = ") values (";
  for (const value& item : change.new_values) {
    change.sql += std::exchange(separator, ",");
    append_literal(item, change.sql);
  }
  change.sql += ')';
}

void append_set_list(statement& change) {
  std::string_view separator = " set ";
  for (const value& item : change.new_values) {
    append_name(std::exchange(separator, ", "), change.target->columns[item.column].name, change.sql);
    change.sql += " = ";
    append_literal(item, change.sql);
  }
}

void append_where_clause(statement& change, bool with_row_id) {
  std::string_view separator = " where ";
  for (const value& item : change.old_values) {
    append_name(std::exchange(separator, " and "), change.target->columns[item.column].name, change.sql);
    change.sql += item.kind == value_kind::null ? " IS " : " = ";
    append_literal(item, change.sql);
  }
  if (with_row_id) change.sql.append(separator).append("ROWID = '").append(change.row_id) += '\'';
}

}  // namespace

void spell(statement& change, bool row_id_terms) {
  change.sql.clear();
  switch (change.op) {
    case operation::insert:
      append_table("insert into ", change);
      append_insert_lists(change);
      break;
    case operation::update:
      append_table("update ", change);
      append_set_list(change);
      append_where_clause(change, row_id_terms);
      break;
    case operation::remove:
      append_table("delete from ", change);
      // LogMiner keeps the ROWID of an undone insert even under NO_ROWID_IN_STMT.
      append_where_clause(change, row_id_terms || change.is_undo);
      break;
  }
  change.sql += ';';
}

}  // namespace redoflow::workload
