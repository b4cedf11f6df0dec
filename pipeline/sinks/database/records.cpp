#include "pipeline/sinks/database/records.hpp"

#include <fmt/chrono.h>
#include <fmt/format.h>

#include <algorithm>
#include <ctime>
#include <random>

#include "pipeline/base/errors.hpp"

namespace redoflow::database {
namespace {

constexpr std::int64_t format_version = 1;

// {0} is the type of an integer, {1} of text and {2} of an instant. Flags are 0 or 1.
constexpr std::string_view state_table =
    "redoflow_state (format {0} PRIMARY KEY, replica {1}, commits {0}, status {1}, last_error {1}, "
    "changes {0}, transactions {0}, commit_scn {0}, xid {1}, missing_rows {0}, updated_at {2})";
constexpr std::string_view other_tables[] = {
    "redoflow_tables (id {0} PRIMARY KEY, pdb {1}, source_schema {1}, source_name {1}, name {1}, "
    "journal {1}, given_key {1}, drop_number {0}, is_created {0}, journaled {0}, merged {0}, "
    "missing_rows {0})",
    "redoflow_columns (table_id {0}, place {0}, source_name {1}, name {1}, old_key_name {1}, key_place {0}, "
    "kind {1}, digits {0}, scale {0}, as_text {0}, is_dropped {0}, PRIMARY KEY (table_id, place))",
    "redoflow_transactions (commit_scn {0}, last_change {0}, xid {1}, last_seq {0}, last_scn {0}, "
    "prints {1}, PRIMARY KEY (commit_scn, last_change))",
    "redoflow_trace (logged_at {2}, level {1}, message {1})",
};
constexpr std::size_t state_width = 11;
constexpr std::size_t table_width = 12;
constexpr std::size_t column_width = 11;

std::string now() { return fmt::format("{:%FT%T}+00:00", fmt::gmtime(std::time(nullptr))); }

[[noreturn]] void refuse_damage() {
  throw database_error(
      "the replica's redoflow_ tables have been changed by hand. "
      "Cure: restore them, or start a new replica.");
}

void create(connection& database, const dialect& sql, std::string_view definition) {
  database.execute("CREATE TABLE IF NOT EXISTS " +
                   fmt::format(fmt::runtime(definition), sql.type_of({storage::integer}),
                               sql.type_of({storage::text}), sql.type_of({storage::instant})));
}

void write_state(connection& database, const replica_state& state) {
  const replica_position& at = state.position;
  std::string row;
  put_cells(row, format_version, state.id, state.commits, state.status, printable(state.last_error),
            at.changes, at.transactions);
  at.commit_scn ? put_cell(row, *at.commit_scn) : put_cell(row, cell_kind::null);
  put_cells(row, at.xid, count_missing_rows(state), now());
  database.execute("DELETE FROM redoflow_state");
  database.append("redoflow_state", cell_rows(state_width, row));
}

void put_columns(const replica_table& table, std::string& out) {
  for (std::size_t i = 0; i < table.columns.size(); ++i) {
    const replica_column& each = table.columns[i];
    const auto in_key = std::find(table.key.begin(), table.key.end(), i);
    put_cells(out, table.id, i + 1, each.source_name, each.name, each.old_key_name,
              in_key == table.key.end() ? 0 : in_key - table.key.begin() + 1,
              storage_names[static_cast<int>(each.form.kind)], each.form.precision, each.form.scale,
              each.form.as_text, each.is_dropped);
  }
}

void read_column(std::span<const cell> row, replica_table& table) {
  const auto* kind = std::find(std::begin(storage_names), std::end(storage_names), row[6].bytes());
  if (kind == std::end(storage_names)) refuse_damage();
  const column_form form = {static_cast<storage>(kind - storage_names), static_cast<int>(row[7].integer()),
                            static_cast<int>(row[8].integer()), row[9].integer() != 0};
  table.columns.push_back({row[2].text(), row[3].text(), row[4].text(), form, row[10].integer() != 0});
}

void read_tables(connection& database, replica_state& state) {
  const auto for_each_row = [&](const char* query, std::size_t width, auto take) {
    const std::string bytes = database.select(query);
    const cell_rows rows(width, bytes);
    for (std::size_t i = 0; i < rows.size(); ++i) take(rows[i]);
  };
  std::map<std::int64_t, replica_table> tables;
  for_each_row("SELECT * FROM redoflow_columns ORDER BY table_id, place", column_width,
               [&](std::span<const cell> row) { read_column(row, tables[row[0].integer()]); });
  for_each_row("SELECT table_id, place FROM redoflow_columns WHERE key_place > 0 ORDER BY key_place", 2,
               [&](std::span<const cell> row) {
                 replica_table& table = tables[row[0].integer()];
                 if (table.key.emplace_back(row[1].integer() - 1) >= table.columns.size()) refuse_damage();
               });
  for_each_row("SELECT * FROM redoflow_tables", table_width, [&](std::span<const cell> row) {
    replica_table& table = tables[row[0].integer()];
    table.id = row[0].integer();
    table.source = {row[1].text(), row[2].text(), row[3].text()};
    table.name = row[4].text();
    table.journal_name = row[5].text();
    table.given_key = row[6].text();
    table.drop_number = row[7].integer();
    state.tables[table.id] = {std::make_shared<const replica_table>(table), row[9].integer(),
                              row[10].integer(), row[11].integer(), row[8].integer() != 0};
  });
}

}  // namespace

std::int64_t count_missing_rows(const replica_state& state) {
  std::int64_t count = 0;
  for (const auto& [id, progress] : state.tables) count += progress.missing_rows;
  return count;
}

replica_state open_records(connection& database, const dialect& sql) {
  database.begin();
  create(database, sql, state_table);
  replica_state state;
  if (const std::string format = database.select("SELECT format FROM redoflow_state"); format.empty()) {
    for (const std::string_view each : other_tables) create(database, sql, each);
    if (!database.select("SELECT id FROM redoflow_tables").empty()) refuse_damage();
    std::random_device random;
    state.id = fmt::format("{:08x}{:08x}", random(), random());
    write_state(database, state);
  } else if (const std::int64_t found = cell(format.data()).integer(); found != format_version) {
    throw database_error(fmt::format(
        "the replica has format {}, and this redoflow knows only format {}. Cure: use a newer redoflow.",
        found, format_version));
  } else {
    const std::string bytes = database.select(
        "SELECT replica, commits, status, last_error, changes, transactions, commit_scn, xid "
        "FROM redoflow_state");
    const std::vector<cell> row = cell_rows(1, bytes).cells;
    state.id = row[0].text();
    state.commits = row[1].integer();
    state.status = row[2].text();
    state.last_error = row[3].text();
    state.position = {row[4].integer(), row[5].integer(), std::nullopt, row[7].text()};
    if (!row[6].is_null()) state.position.commit_scn = row[6].integer();
    read_tables(database, state);
  }
  database.execute("COMMIT");
  return state;
}

void save_records(connection& database, const dialect& sql, const replica_state& before,
                  const replica_state& after) {
  std::string table_ids;
  std::string tables;
  std::string reshaped_ids;
  std::string columns;
  for (const auto& [id, progress] : after.tables) {
    const auto earlier = before.tables.find(id);
    const bool is_new = earlier == before.tables.end();
    if (!is_new && earlier->second == progress) continue;
    const replica_table& table = *progress.table;
    put_cell(table_ids, id);
    put_cells(tables, id, table.source.pdb, table.source.schema, table.source.name, table.name,
              table.journal_name, table.given_key, table.drop_number, progress.has_rows_table,
              progress.journaled, progress.merged, progress.missing_rows);
    if (!is_new && earlier->second.table == progress.table) continue;
    put_cell(reshaped_ids, id);
    put_columns(table, columns);
  }
  const auto replace = [&](const char* table, const char* id, const std::string& ids, const cell_rows& rows) {
    database.execute(fmt::format("DELETE FROM {} {} WHERE {} = {}", table, sql.input_clause("USING", 1), id,
                                 sql.input_cell(0, {storage::integer})),
                     cell_rows(1, ids));
    database.append(table, rows);
  };
  replace("redoflow_tables", "id", table_ids, cell_rows(table_width, tables));
  replace("redoflow_columns", "table_id", reshaped_ids, cell_rows(column_width, columns));
  write_state(database, after);
}

std::int64_t read_commits(connection& database) {
  const std::string row = database.select("SELECT commits FROM redoflow_state");
  if (row.empty()) refuse_damage();
  return cell(row.data()).integer();
}

void add_trace(connection& database, std::string_view level, std::string_view message) {
  std::string row;
  put_cells(row, now(), level, printable(message));
  database.append("redoflow_trace", cell_rows(3, row));
}

}  // namespace redoflow::database
