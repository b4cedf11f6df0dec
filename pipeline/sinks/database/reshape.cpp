#include "pipeline/sinks/database/replica_writer.hpp"

#include <fmt/format.h>

namespace redoflow::database {
namespace {

std::string declaration(const dialect& sql, std::string_view name, const column_form& form) {
  return fmt::format("{} {}", quote_name(name), sql.type_of(form));
}

// An index and no constraint, since SQLite cannot alter those.
void create_key(connection& database, const replica_table& table) {
  if (table.key.empty()) return;
  std::vector<std::string> names;
  names.reserve(table.key.size());
  for (const std::size_t index : table.key) names.push_back(quote_name(table.columns[index].name));
  try {
    database.execute(fmt::format("CREATE UNIQUE INDEX redoflow_key_{} ON {} ({})", table.id,
                                 quote_name(table.name), fmt::join(names, ", ")));
  } catch (const passing_error&) {
    throw;
  } catch (const database_error& error) {
    throw database_error(fmt::format(
        "{} Cure: remove the rows that share the new key, or name another with --key.", error.what()));
  }
}

class table_editor {
 public:
  table_editor(connection& database, const dialect& sql, const std::string& from, const std::string& to)
      : database_(database), sql_(sql), table_(quote_name(to)) {
    if (from == to) return;
    // In two steps, since SQLite takes a name in another case for one that is in use.
    database_.execute(fmt::format("ALTER TABLE {} RENAME TO redoflow_renamed", quote_name(from)));
    database_.execute("ALTER TABLE redoflow_renamed RENAME TO " + table_);
  }

  // An empty name stands for no column.
  void change(const std::string& from_name, const column_form& from, const std::string& to_name,
              const column_form& to) {
    if (to_name.empty()) return;
    if (from_name.empty()) return alter("ADD COLUMN " + declaration(sql_, to_name, to));
    if (from_name != to_name)
      alter(fmt::format("RENAME COLUMN {} TO {}", quote_name(from_name), quote_name(to_name)));
    const std::string widening = sql_.widening(table_, quote_name(to_name), from, to);
    if (!widening.empty()) database_.execute(widening);
  }

  // Keys are compared as they are spelled, and other values are stored as they come.
  void respell_key(const replica_column& from, const replica_column& to, const std::string& name) {
    if (from.name.empty() || to.old_key_name.empty() || (!from.old_key_name.empty() && from.form == to.form))
      return;
    const std::string respelling = sql_.respelling(table_, quote_name(name), to.form);
    if (!respelling.empty()) database_.execute(respelling);
  }

  void drop(const std::string& name) { alter("DROP COLUMN " + quote_name(name)); }

 private:
  void alter(const std::string& clause) {
    database_.execute(fmt::format("ALTER TABLE {} {}", table_, clause));
  }

  connection& database_;
  const dialect& sql_;
  std::string table_;
};

std::string journal_index(const replica_table& table) { return fmt::format("redoflow_journal_{}", table.id); }

replica_column column_at(const replica_table& table, std::size_t index) {
  return index < table.columns.size() ? table.columns[index] : replica_column();
}

}  // namespace

void create_journal(connection& database, const dialect& sql, const replica_table& table) {
  std::vector<std::string> columns;
  for (const journal::own_column& each : journal::own_columns)
    columns.push_back(declaration(sql, each.name, {each.kind}));
  if (sql.index_query(journal_index(table)).empty()) columns[journal::change] += " PRIMARY KEY";
  for (const replica_column& each : table.columns) {
    columns.push_back(declaration(sql, each.name, each.form));
    if (!each.old_key_name.empty()) columns.push_back(declaration(sql, each.old_key_name, each.form));
  }
  database.execute(
      fmt::format("CREATE TABLE {} ({})", quote_name(table.journal_name), fmt::join(columns, ", ")));
}

void index_journal(connection& database, const dialect& sql, const replica_table& table) {
  // IF NOT EXISTS would lock the table each time.
  const std::string query = sql.index_query(journal_index(table));
  if (query.empty() || !database.select(query).empty()) return;
  database.execute(fmt::format("CREATE UNIQUE INDEX {} ON {} (_change)", journal_index(table),
                               quote_name(table.journal_name)));
}

void create_rows_table(connection& database, const dialect& sql, const replica_table& table) {
  std::vector<std::string> columns;
  for (const replica_column& each : table.columns) {
    if (!each.is_dropped) columns.push_back(declaration(sql, each.name, each.form));
  }
  database.execute(fmt::format("CREATE TABLE {} ({})", quote_name(table.name), fmt::join(columns, ", ")));
  create_key(database, table);
}

void reshape_journal(connection& database, const dialect& sql, const replica_table& from,
                     const replica_table& to) {
  table_editor editor(database, sql, from.journal_name, to.journal_name);
  for (std::size_t i = 0; i < to.columns.size(); ++i) {
    const replica_column was = column_at(from, i);
    const replica_column& is = to.columns[i];
    editor.change(was.name, was.form, is.name, is.form);
    editor.change(was.old_key_name, was.form, is.old_key_name, is.form);
    for (const std::string& name : {is.name, is.old_key_name}) editor.respell_key(was, is, name);
  }
}

void reshape_rows_table(connection& database, const dialect& sql, const replica_table& from,
                        const replica_table& to) {
  table_editor editor(database, sql, from.name, to.name);
  if (from.key != to.key) database.execute(fmt::format("DROP INDEX IF EXISTS redoflow_key_{}", to.id));
  // Drops come last, since SQLite has no table without a column.
  for (std::size_t i = 0; i < to.columns.size(); ++i) {
    const replica_column was = column_at(from, i);
    const replica_column& is = to.columns[i];
    if (is.is_dropped) continue;
    editor.change(was.name, was.form, is.name, is.form);
    editor.respell_key(was, is, is.name);
  }
  for (std::size_t i = 0; i < from.columns.size(); ++i) {
    if (to.columns[i].is_dropped && !from.columns[i].is_dropped) editor.drop(from.columns[i].name);
  }
  if (from.key != to.key) create_key(database, to);
}

}  // namespace redoflow::database
