#include "pipeline/sinks/database/database_sink.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "pipeline/model/ledger.hpp"

namespace redoflow::database {
namespace {

constexpr std::string_view mark_prefix = "the replica ";
constexpr std::size_t prints_in_row = 1024;
constexpr std::chrono::milliseconds delivery_age_min{250};

const char* name_of(const change_event& change) {
  switch (change.row.op) {
    case operation::insert: return change.snapshot ? "snapshot" : "insert";
    case operation::update: return "update";
    case operation::remove: return "delete";
    case operation::select_for_update: break;
  }
  throw std::logic_error("a row lock has reached a replica");
}

template <typename Work>
void naming_place(const redo_position& at, const table_name& table, Work work) {
  try {
    work();
  } catch (const refusal& error) {
    throw std::runtime_error(fmt::format("{}XID {:016X}, table {}: {}",
                                         at.scn ? fmt::format("SCN {}, ", *at.scn) : "", at.xid.value_or(0),
                                         dotted_name(table.schema, table.name), error.what()));
  }
}

}  // namespace

database_sink::database_sink(std::unique_ptr<dialect> sql, replica_options options,
                             const output_mark& last_mark)
    : sql_(std::move(sql)),
      options_(std::move(options)),
      committer_(*sql_, options_),
      found_(committer_.state()),
      steps_(options_.spool_folder, step_bytes(options_)),
      tables_(*sql_, options_, found_, steps_),
      journal_(*sql_, tables_, steps_),
      filter_(found_.position.commit_scn,
              [this](const std::string& query) {
                send();
                return committer_.select(query);
              }),
      position_(found_.position),
      last_change_(position_.changes) {
  const bool is_same = last_mark.path == std::string(mark_prefix) + found_.id;
  if (last_mark.bytes > (is_same ? static_cast<std::uint64_t>(position_.changes) : 0)) {
    throw std::runtime_error(
        fmt::format("--state has delivered changes that this replica lacks, since {}. Cure: give a new state "
                    "folder, and the dumps from where the replica ends.",
                    is_same ? "it has been restored" : "they went to another output"));
  }
  tables_.take_given_keys();
  steps_.end_transaction(position_);
  delivery first = steps_.take_whole_transactions();
  first.status = "running";
  committer_.send(std::move(first));
}

void database_sink::write(std::string_view entries) {
  events_.feed(entries);
  while (const stream_event* event = events_.next()) {
    if (const auto* change = std::get_if<change_event>(event)) {
      naming_place(change->at, change->row.table->name, [&] { take(*change); });
    } else if (const auto* ddl = std::get_if<ddl_event>(event)) {
      naming_place(ddl->at, ddl->name, [&] { take(*ddl); });
    } else if (std::holds_alternative<commit_event>(*event)) {
      end_transaction();
    }
    if (steps_.bytes_held() < options_.delivery_bytes) continue;
    send();
    if (steps_.bytes_held() >= options_.delivery_bytes) steps_.spool();
  }
  // While the database is busy, the next delivery grows, and so costs less for each change.
  if (clock::now() - sent_at_ >= delivery_age_min && committer_.is_idle()) send();
}

void database_sink::take(const change_event& change) {
  const auto head = admit(change.at, change.seq.value_or(0), name_of(change), change.row.row_id, change.sql);
  if (head) journal_.add_change(*head, change.row);
}

void database_sink::take(const ddl_event& ddl) {
  const auto head = admit(ddl.at, 0, ddl.kind, {}, ddl.sql);
  if (!head) return;
  // If the database refuses it, all before it is committed.
  if (ddl.kind != "create" && ddl.kind != "truncate") send();
  const shared_table table = tables_.follow(ddl);
  steps_.trace(fmt::format("table {}: {} at SCN {}.", dotted_name(ddl.name.schema, ddl.name.name), ddl.kind,
                           head->commit_scn),
               false);
  if (table && (ddl.kind == "truncate" || ddl.kind == "drop")) journal_.add_event(*head, table);
}

// Nothing for a repeat.
std::optional<journal_head> database_sink::admit(const redo_position& at, std::int64_t seq,
                                                 std::string_view op, std::string_view row_id,
                                                 std::string_view sql) {
  if (!at.scn)
    throw refusal("the row has no SCN, so a rerun could not tell it from a new one. Cure: export SCN too.");
  // DDL may come with neither a COMMIT row nor a COMMIT_SCN.
  const std::uint64_t commit_scn = at.commit_scn.value_or(*at.scn);
  if (std::max(*at.scn, commit_scn) > INT64_MAX)
    throw refusal("the SCN is larger than any of Oracle's. Cure: export the dump again.");
  if (!std::exchange(is_inside_transaction_, true)) filter_.begin_transaction(commit_scn, at.xid.value_or(0));
  if (filter_.unrecorded() == prints_in_row) record_prints();
  const std::optional<std::int64_t> place = filter_.take(*at.scn, seq, row_id, sql);
  if (place) return journal_head{++last_change_, filter_.commit_scn(), filter_.xid_text(), *place, op, at};
  ++repeats_;
  return std::nullopt;
}

void database_sink::record_prints() {
  row_.clear();
  filter_.record(last_change_, row_);
  steps_.add_row(nullptr, row_);
}

void database_sink::end_transaction() {
  is_inside_transaction_ = false;
  if (last_change_ == position_.changes) return;
  if (filter_.unrecorded() > 0) record_prints();
  const bool goes_on = position_.commit_scn == filter_.commit_scn() && position_.xid == filter_.xid_text();
  position_ = {last_change_, position_.transactions + (goes_on ? 0 : 1), filter_.commit_scn(),
               filter_.xid_text()};
  steps_.end_transaction(position_);
}

void database_sink::send() {
  if (!steps_.has_whole_transactions()) return;
  committer_.send(steps_.take_whole_transactions());
  sent_at_ = clock::now();
}

void database_sink::pause() {
  send();
  committer_.wait();
}

std::optional<output_mark> database_sink::sync() {
  pause();
  return output_mark{std::string(mark_prefix) + found_.id, static_cast<std::uint64_t>(position_.changes)};
}

void database_sink::finish(const std::string& status, const std::string& error) {
  delivery last = steps_.take_whole_transactions();
  last.status = status;
  last.error = error;
  last.must_merge = true;
  committer_.send(std::move(last));
  const replica_state state = committer_.state();
  if (status == "done") tables_.warn_of_unused_keys();
  missing_rows_ = count_missing_rows(state) - count_missing_rows(found_);
}

void database_sink::give_up(const std::string& error) { position_ = committer_.give_up(error); }

}  // namespace redoflow::database
