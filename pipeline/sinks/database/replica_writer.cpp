#include "pipeline/sinks/database/replica_writer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "pipeline/model/ledger.hpp"

namespace redoflow::database {
namespace {

constexpr std::string_view confused_rows =
    "updates left rows sharing a key, and the replica may have lost or mixed up some. Either the key is not "
    "unique, or the dump lacks ROW_ID, or it ends inside a transaction. Cure: compare the table with its "
    "source.";

}  // namespace

void replica_writer::naming_table(const shared_table& table, const std::function<void()>& work) {
  const auto named = [&](const database_error& error) {
    if (!table) return std::string(error.what());
    return fmt::format("table {}: {}", dotted_name(table->source.schema, table->source.name), error.what());
  };
  try {
    work();
    database_.wait_for_append();
  } catch (const passing_error&) {
    throw;
  } catch (const key_conflict& error) {
    throw key_conflict(named(error));
  } catch (const database_error& error) {
    throw database_error(named(error));
  }
}

void replica_writer::write(const delivery& work, bool merges) {
  for (const step& next : work.steps) naming_table(next.table, [&] { take(next, work, merges); });
  for (auto& each : state_.tables) {
    if (merges) naming_table(each.second.table, [&] { catch_up(each.second); });
  }
  for (const auto& [id, displaced] : displaced_) {
    if (!displaced.by_key.empty()) warn("confused", *state_.tables.at(id).table, confused_rows);
  }
  if (work.position) state_.position = *work.position;
  if (!work.error.empty()) {
    state_.last_error = work.error;
    add_trace(database_, "error", work.error);
  }
  if (!work.status.empty()) {
    state_.status = work.status;
    add_trace(database_, "info", work.status);
  }
}

void replica_writer::take(const step& next, const delivery& work, bool merges) {
  std::string spooled(next.spooled_size, '\0');
  if (!spooled.empty() &&
      work.spool->read_at(next.spooled_at, spooled.data(), spooled.size()) != spooled.size())
    throw storage_error(
        "a spill file has been cut short. Cure: check the disk of --spill-dir, and run again.");
  const std::string_view bytes = spooled.empty() ? next.bytes : spooled;
  switch (next.what) {
    case step::action::reshape: return reshape(next.table);
    case step::action::journal:
      return add_to_journal(state_.tables.at(next.table->id), cell_rows(journal::width(*next.table), bytes),
                            merges);
    case step::action::record_transactions:
      return database_.append(applied::table, cell_rows(applied::width, bytes));
    case step::action::trace: return add_trace(database_, "info", bytes);
    case step::action::trace_warning: return add_trace(database_, "warning", bytes);
  }
}

void replica_writer::reshape(const shared_table& table) {
  table_progress& progress = state_.tables[table->id];
  const shared_table before = progress.table;
  // The journal has old values only for the key of their time, so they cannot wait for a later merge.
  if (before && before->key != table->key) catch_up(progress);
  progress.table = table;
  if (!before) return create_journal(database_, sql_, *table);
  reshape_journal(database_, sql_, *before, *table);
  const bool has_columns = std::any_of(table->columns.begin(), table->columns.end(),
                                       [](const replica_column& each) { return !each.is_dropped; });
  if (!has_columns && std::exchange(progress.has_rows_table, false)) {
    database_.execute("DROP TABLE " + quote_name(before->name));
    warn("no columns", *table, "its last selected column is gone, so only its journal is left.");
  }
  if (progress.has_rows_table) reshape_rows_table(database_, sql_, *before, *table);

  if (!before->key.empty() || table->key.empty()) return;
  const std::string unsure = database_.select(
      fmt::format("SELECT 1 FROM {} WHERE _change > {} AND _op IN ('update', 'delete') LIMIT 1",
                  quote_name(table->journal_name), progress.merged));
  if (unsure.empty()) return;
  warn("late key", *table,
       "rows were updated or deleted while it had no key, and are now merged by the new one. That is exact "
       "only if it was unique all along. Cure: compare the table with its source.");
}

void replica_writer::add_to_journal(table_progress& progress, const cell_rows& changes, bool merges) {
  const replica_table& table = *progress.table;
  if (merges) catch_up(progress);
  database_.append(fmt::format("{} ({})", quote_name(table.journal_name), journal::column_list(table)),
                   changes);
  progress.journaled = changes[changes.size() - 1][journal::change].integer();
  if (merges && !table.key.empty()) merge_rows(progress, changes);
}

void replica_writer::catch_up(table_progress& progress) {
  const replica_table& table = *progress.table;
  if (table.key.empty()) return;
  if (!std::exchange(progress.has_rows_table, true)) create_rows_table(database_, sql_, table);
  if (progress.merged < progress.journaled) index_journal(database_, sql_, table);
  // Rows may be of any size, so the pieces start small.
  for (std::size_t limit = 16; progress.merged < progress.journaled;) {
    const std::string bytes = database_.select(
        fmt::format("SELECT {} FROM {} WHERE _change > {} ORDER BY _change LIMIT {}",
                    journal::column_list(table), quote_name(table.journal_name), progress.merged, limit));
    if (bytes.empty()) {
      throw database_error(
          "its journal has lost rows that were not merged yet. Cure: restore them, or start a new replica.");
    }
    merge_rows(progress, cell_rows(journal::width(table), bytes));
    limit = std::clamp<std::size_t>(limit * step_bytes(options_) / bytes.size(), 1, 4 * limit);
  }
}

void replica_writer::merge_rows(table_progress& progress, const cell_rows& changes) {
  const replica_table& table = *progress.table;
  const merge_faults faults = merge(database_, sql_, table, changes, displaced_[table.id], keys_);
  progress.merged = changes[changes.size() - 1][journal::change].integer();
  progress.missing_rows += faults.missing_rows;
  if (faults.missing_rows > 0) {
    warn("missing", table,
         "an update or a delete is of a row that the replica lacks. An update adds the row, with NULL for "
         "what is not logged. redoflow_tables.missing_rows counts them. "
         "Cure: start the replica from before the table's first row.");
  }
  if (faults.replaces_row) {
    warn("replaced", table,
         "an insert has the key of a row that is there, and replaces it. Either the key is not unique, or a "
         "delete is missing. Cure: name a unique key with --key, and compare the table with its source.");
  }
  if (faults.confuses_rows) warn("confused", table, confused_rows);
  if (faults.lacks_key) {
    warn("no key", table,
         "changes from before it had its key do not log that key, so only the journal has them. "
         "Cure: compare the table with its source.");
  }
}

void replica_writer::warn(const char* topic, const replica_table& table, std::string_view text) {
  warnings_.try_emplace(
      fmt::format("{} {}", topic, table.id),
      fmt::format("table {}: {}", dotted_name(table.source.schema, table.source.name), text));
}

}  // namespace redoflow::database
