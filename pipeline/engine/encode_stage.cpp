#include "pipeline/engine/encode_stage.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "pipeline/formats/json/raw_format.hpp"
#include "pipeline/model/row_observer.hpp"
#include "pipeline/sources/oracle/redo/fold_runs.hpp"

namespace redoflow {
namespace {

constexpr std::size_t only_row[] = {0};

// Another core may have decoded the row.
void prefetch_start(const row& coming) {
  for (const int offset : {0, 64, 128, 192})
    __builtin_prefetch(reinterpret_cast<const char*>(&coming) + offset);
}

parser_options with_projection(parser_options parsing, const selection& wanted) {
  if (wanted.projects()) {
    parsing.keep_column = [&wanted](const table_name& table, std::string_view column) {
      wanted.note_column(table, column);  // The parser asks once for each column, not for each row.
      return wanted.has_column(table, column);
    };
  }
  return parsing;
}

}  // namespace

encoder::encoder(const run_options& options, const selection& wanted, const std::vector<std::string>& files)
    : options_(options),
      wanted_(wanted),
      files_(files),
      parser_(with_projection(options.parsing, wanted), {}, options.scanning, true),
      format_(
          make_format(options.formatting, options.parsing.db_time_zone, wanted, *options.scanning.kernel)),
      framing_(dynamic_cast<framing_format*>(format_.get())) {}

void encoder::encode(batch& work) {
  work_ = &work;
  work.output.clear();
  work.rejects.clear();
  work.table_uses.clear();
  reported_lost_time_ = false;
  if (std::exchange(tables_version_, work.tables_version) != work.tables_version)
    parser_.set_dictionary(work.tables);

  std::size_t begin = 0;
  for (segment& part : work.segments) {
    commit_ = part.commit;
    bool goes_on = true;
    for (; part.is_expired && begin < part.rows_end; ++begin) reject_expired(work.rows[begin]);
    for (std::size_t end = begin; goes_on && begin < part.rows_end; begin = end) {
      if (begin + 4 < work.rows.size()) prefetch_start(*work.rows[begin + 4].source);
      for (++end; end < part.rows_end && work.rows[end].joins_previous;) ++end;
      goes_on = encode_run(std::span(work.rows).subspan(begin, end - begin));
      if (!raw_run_.empty()) write_raw_run();
    }
    if (goes_on && part.closes && !part.is_expired) end_transaction();
    part.output_end = work.output.size();
    if (!goes_on) {
      part.closes = false;
      work.segments.resize(&part - work.segments.data() + 1);
      return;
    }
  }
}

bool encoder::encode_run(std::span<const batch_row> run) {
  for (const batch_row& each : run) {
    if (each.defect != row_defect::none) [[unlikely]]
      return reject_run(run, each);
  }
  // Raw rows are folded only to learn which operation they belong to.
  const bool needs_folding =
      options_.formatting.format != output_format::raw ||
      !(wanted_.has_operation(operation::insert) && wanted_.has_operation(operation::update));
  if (commit_ != nullptr && needs_folding && !run.front().source->is_undo && may_fold(run))
    return encode_folded(run);
  return std::all_of(run.begin(), run.end(), [&](const batch_row& each) { return encode_row(each); });
}

bool encoder::encode_row(const batch_row& next) {
  const row& source = *next.source;
  const change_rows rows = {{&next, 1}, only_row};
  const auto place = [&] { return describe_row(files_[source.file], source); };
  if (source.is_undo && commit_ != nullptr && is_change(source.kind)) {
    return reject(
        rows,
        place() +
            ": an undo row matches no change of its transaction, so a change may be missing or wrongly kept. "
            "Cure: export all of the transaction's rows, with ROW_ID.");
  }
  if (!wanted_.has_operation(source.kind)) {
    count(rows, counter::filtered, counter::filtered);
  } else if (options_.formatting.format == output_format::raw) {
    emit_raw(rows);
  } else if (source.kind == row_kind::ddl && !format_->has_record_for(work_->ddl->kind)) {
    if (work_->ddl->kind == ddl_kind::truncate)
      warn("truncate", source, "a truncate is left out, as by Debezium. Cure: add --include-truncates.");
    count(rows, counter::filtered, counter::filtered);
  } else if (source.kind == row_kind::ddl) {
    format_->write_ddl(origin_of(next), *work_->ddl, work_->ddl_table.get(), work_->output);
    count(rows, counter::emitted, counter::emitted);
  } else if (source.kind == row_kind::unsupported) {
    return reject(rows, place() +
                            ": LogMiner marks this change as Unsupported and gives none of its values. Cure: "
                            "leave the table out "
                            "with --exclude-table, or go on with --on-error skip.");
  } else if (is_change(source.kind)) {
    if (const auto failure = parser_.parse(source.sql(), record_, source.text(row_text::pdb))) {
      return reject(rows, describe_failure(files_[source.file], source, *failure));
    }
    const auto is_usable = [&](std::string_view id) {
      return !id.empty() && (commit_ == nullptr || !is_placeholder(id));
    };
    return emit(rows, record_,
                is_usable(record_.row_id)    ? record_.row_id
                : is_usable(source.row_id()) ? source.row_id()
                                             : "");
  }
  return true;
}

bool encoder::encode_folded(std::span<const batch_row> run) {
  const std::span<held_change> changes = fold(run, folder_);
  if (changes.empty()) {
    for (const batch_row& each : run) count({{&each, 1}, only_row}, counter::control, counter::control);
  }
  for (held_change& change : changes) {
    const change_rows rows = {run, change.rows};
    if (change.table ? !wanted_.has_operation(change.op)
                     : !wanted_.has_operation(rows.first().source->kind)) {
      count(rows, counter::filtered, counter::filtered);
    } else if (options_.formatting.format == output_format::raw) {
      emit_raw(rows);
    } else if (change.failure) {
      const row& source = *run[change.failed_row].source;
      if (!reject(rows, describe_failure(files_[source.file], source, *change.failure))) return false;
    } else if (const record& folded = change.to_record(); !emit(rows, folded, folded.row_id)) {
      return false;
    }
  }
  return true;
}

bool encoder::emit(const change_rows& rows, const record& change, std::string_view row_id) {
  const row& source = *rows.first().source;
  const unavailable_policy policy =
      change.has_unavailable ? options_.formatting.unavailable : unavailable_policy::mark;
  if (!wanted_.has_operation(change.op) || policy == unavailable_policy::discard) {
    count(rows, counter::filtered, counter::filtered);
    return true;
  }
  if (policy == unavailable_policy::error) {
    for (const std::span<const field> image : {change.after, change.before}) {
      for (const field& value : image) {
        if (value.kind != value_kind::unavailable) continue;
        return reject(
            rows,
            fmt::format("{}, column {}: the redo does not hold this value. Cure: leave the column out with "
                        "--exclude-columns, or choose --unsupported mark.",
                        describe_row(files_[source.file], source), change.column_of(value).name));
      }
    }
  }
  const std::size_t output_start = work_->output.size();
  try {
    format_->write_change(origin_of(rows.first()), change, row_id, work_->output);
  } catch (const record_format::unfit& error) {
    work_->output.truncate(output_start);
    return reject(rows, describe_row(files_[source.file], source) + error.message);
  }
  note_table(source, change, output_start);
  count(rows, counter::emitted, counter::merged);
  if (change.repaired) ++work_->counted[counter::repaired];
  return true;
}

void encoder::emit_raw(const change_rows& rows) {
  for (const std::size_t index : rows.indexes) raw_run_.push_back(origin_of(rows.run[index]));
  count(rows, counter::emitted, counter::emitted);
}

void encoder::write_raw_run() {
  if (framing_ != nullptr) {
    framing_->write_raw_run(raw_run_, *work_, work_->output);
  } else {
    json_text json(work_->output, *options_.scanning.kernel);
    for (const origin& each : raw_run_) write_raw_row(each, {}, json);
  }
  raw_run_.clear();
}

void encoder::end_transaction() {
  if (framing_ != nullptr) {
    framing_->write_transaction_end(work_->output);
  } else if (options_.formatting.format == output_format::raw) {
    json_text json(work_->output, *options_.scanning.kernel);
    write_raw_commit(commit_, json);
  }
}

bool encoder::reject(const change_rows& rows, std::string message) {
  count(rows, counter::rejected, counter::rejected);
  if (options_.observer != nullptr) options_.observer->rejected(*rows.first().source, message);
  if (!options_.skip_errors) {
    work_->failure = std::move(message);
    return false;
  }
  json_text json(work_->rejects, *options_.scanning.kernel);
  for (const std::size_t index : rows.indexes) write_raw_row(origin_of(rows.run[index]), message, json);
  write_raw_commit(commit_, json);
  work_->warnings.push_back({"rejected " + message, "rejected " + message});
  return true;
}

bool encoder::reject_run(std::span<const batch_row> run, const batch_row& defective) {
  std::vector<std::size_t> all(run.size());
  std::iota(all.begin(), all.end(), 0);
  if (defective.defect == row_defect::its_transaction) return reject({run, all}, commit_->rejection);
  const std::string place = describe_row(files_[defective.source->file], *defective.source);
  if (defective.defect == row_defect::no_text) {
    return reject({run, all},
                  place +
                      ": the change has no SQL_REDO text, so its values are lost. Cure: if this is a "
                      "temporary table, leave it out with --exclude-table; else mine again, with "
                      "supplemental logging on.");
  }
  return reject({run, all},
                place +
                    ": LogMiner could not name this row's table, so it may be a selected one. Cure: "
                    "give a dictionary with OBJECT_ID, as `redoflow sql dictionary` exports it; or "
                    "leave such rows out with --exclude-table 'OBJ# .*'.");
}

void encoder::reject_expired(const batch_row& next) {
  count({{&next, 1}, only_row}, counter::rejected, counter::rejected);
  json_text json(work_->rejects, *options_.scanning.kernel);
  write_raw_row(origin_of(next),
                describe_row(files_[next.source->file], *next.source) +
                    ": its transaction was open for longer than --max-transaction-length.",
                json);
}

// Control rows were counted on arrival.
void encoder::count(const change_rows& rows, counter first, counter others) {
  fate became = {first, first == counter::filtered ? fate_cause::operation : fate_cause::none};
  for (const std::size_t index : rows.indexes) {
    const row& source = *rows.run[index].source;
    if (source.kind >= row_kind::internal) continue;
    settle(source, became, work_->counted, options_.observer);
    became.entry = others;
    if (became.other == nullptr) became.other = &source;
  }
}

// Only the writer knows what has been said before, so each batch reports all that it meets.
void encoder::note_table(const row& source, const record& change, std::size_t output_start) {
  const relation& table = *change.table;
  if (table.slot >= tables_.size()) tables_.resize(table.slot + 1);
  table_state& state = tables_[table.slot];
  if (state.serial != table.serial) {
    state = {
        table.serial,
        &tallies_.try_emplace({table.name.pdb, table.name.schema, table.name.name}, table_tally{table.name})
             .first->second};
  }
  if (std::exchange(state.used_in_batch, work_->number + 1) != work_->number + 1) {
    state.use_index = work_->table_uses.size();
    state.is_reported.clear();
    work_->table_uses.push_back({state.tally, table.definition.get(), output_start});
    if (!table.definition && options_.tables) {
      const std::string name = dotted_name(table.name.schema, table.name.name);
      warn("unknown " + name, source,
           fmt::format("the dictionary lacks {}, so its values are typed by their spelling.", name));
    }
  }
  ++work_->table_uses[state.use_index].changes[static_cast<std::size_t>(change.op)];

  if (table.definition && options_.tables) note_unknown_columns(source, change, state);
  if (change.lost_time_of_day && !std::exchange(reported_lost_time_, true)) {
    warn("time of day", source,
         "the date mask lacks the time of day, so that is lost and reads as midnight. Cure: "
         "mine with the NLS_DATE_FORMAT of `redoflow sql dump`.");
  }
}

void encoder::note_unknown_columns(const row& source, const record& change, table_state& state) {
  const std::vector<column>& columns = change.table->columns;
  for (; state.columns_checked < columns.size(); ++state.columns_checked) {
    state.has_unknown_columns = state.has_unknown_columns || columns[state.columns_checked].type_name.empty();
  }
  if (!state.has_unknown_columns) return;
  state.is_reported.resize(columns.size());
  for (const std::span<const field> image : {change.before, change.after}) {
    for (const field& value : image) {
      if (!columns[value.column].type_name.empty() || state.is_reported[value.column]) continue;
      state.is_reported[value.column] = true;
      const std::string name =
          dotted_name(change.table->name.schema, change.table->name.name) + "." + columns[value.column].name;
      warn("unknown " + name, source,
           fmt::format("the dictionary lacks column {}, so it is typed by its spelling.",
                       columns[value.column].name));
    }
  }
}

void encoder::warn(std::string key, const row& source, std::string_view text) {
  work_->warnings.push_back(
      {std::move(key), fmt::format("{}: {}", describe_row(files_[source.file], source), text)});
}

}  // namespace redoflow
