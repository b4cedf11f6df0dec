#include "pipeline/sinks/database/database_sink.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <future>
#include <utility>

namespace redoflow::database {
namespace {

constexpr std::string_view name_prefix = "the replica ";
constexpr std::size_t fingerprints_in_row = 1024;
constexpr std::chrono::milliseconds delivery_age_min{250};

}  // namespace

database_sink::database_sink(std::unique_ptr<dialect> sql, replica_options options,
                             const sink_context& context)
    : asked_(context.asked),
      sql_(std::move(sql)),
      options_(std::move(options)),
      committer_(*sql_, options_),
      found_(committer_.state()),
      steps_(options_.spool_folder, step_bytes(options_)),
      tables_(*sql_, options_, found_, steps_),
      journal_(*sql_),
      history_(found_.position.commit_scn,
               [this](const std::string& query) {
                 send();
                 return committer_.select(query);
               }),
      position_(found_.position),
      last_change_(position_.changes) {
  const bool is_same = context.saved.name == std::string(name_prefix) + found_.id;
  if (context.saved.size > (is_same ? static_cast<std::uint64_t>(position_.changes) : 0)) {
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

sink_needs database_sink::needs() const {
  // The memory is for two deliveries, their room to grow, and the merge of a step.
  return {.transaction_events = true,
          .holds_back_transactions = true,
          .unavailable = asked_.options.formatting.unavailable,
          .memory_bytes = 5 * options_.delivery_bytes};
}

std::size_t database_sink::take(replica_chunk& changes, const chunk_outline& outline) {
  REDOFLOW_ASSERT(changes.entries.size() == changes.size());
  outline.walk(
      changes,
      [&](std::size_t begin, std::size_t end) {
        for (; begin < end; ++begin) take_item(changes, begin);
      },
      [&](const chunk_event& event) {
        if (event.what == chunk_event::kind::commit) end_transaction();
        if (event.what == chunk_event::kind::schema)
          relations_.announce(*event.name, visible_part(*event.name, *event.definition, *options_.wanted));
      });
  // While the database is busy, the next delivery grows, and so costs less for each change.
  if (clock::now() - sent_at_ >= delivery_age_min && committer_.is_idle()) send();
  return std::exchange(row_bytes_, 0);
}

void database_sink::take_item(replica_chunk& changes, std::size_t index) {
  if (steps_.bytes_held() >= options_.delivery_bytes) send();
  if (steps_.bytes_held() >= options_.delivery_bytes) steps_.spool();

  const replica_chunk::entry& entry = changes.entries[index];
  const change_event* change = index < changes.changes.size() ? &relations_.resolve(changes, index) : nullptr;
  const redo_position& at = change != nullptr ? change->at : changes.ddl->at;
  try {
    if (!admit(at, entry)) return;
    const std::int64_t seq = history_.add(entry.at, entry.fingerprint);
    if (change != nullptr && seq == entry.at.seq && tables_.is_current(entry.plan, *change->row.table))
      return add_row(entry.plan->table,
                     std::string_view(changes.rows).substr(entry.row_start, entry.row_size));
    put_place(row_, entry.at, seq);
    change != nullptr ? add_change(*change) : add_ddl(*changes.ddl);
  } catch (const refusal& error) {
    const table_name& table = change != nullptr ? change->row.table->name : changes.ddl->name;
    throw std::runtime_error(fmt::format("{}XID {:016X}, table {}: {}",
                                         at.scn ? fmt::format("SCN {}, ", *at.scn) : "", entry.at.transaction,
                                         dotted_name(table.schema, table.name), error.what()));
  }
}

// False for a repeat. Otherwise begins the change's row in `row_`.
bool database_sink::admit(const redo_position& at, const replica_chunk::entry& entry) {
  if (!at.scn)
    throw refusal("the row has no SCN, so a rerun could not tell it from a new one. Cure: export SCN too.");
  if (std::max(entry.at.change, entry.at.commit) > INT64_MAX)
    throw refusal("the SCN is larger than any of Oracle's. Cure: export the dump again.");
  if (!filter_.is_new(entry.at, entry.fingerprint)) {
    ++repeats_;
    return false;
  }
  if (history_.unrecorded() == fingerprints_in_row) record_fingerprints();
  row_.clear();
  put_cell(row_, ++last_change_);
  return true;
}

void database_sink::add_change(const change_event& change) {
  for (const std::size_t head_size = row_.size();; row_.resize(head_size)) {
    const std::shared_ptr<const row_plan> plan = tables_.bind(change.row);
    const std::optional<std::size_t> unfit = journal_.add_change(change, *plan, row_);
    for (const std::string& text : journal_.warnings()) tables_.warn(*plan->table, text);
    plans_.put(plan);
    if (!unfit) return add_row(plan->table, {});
    tables_.loosen(*plan->table, *unfit);
  }
}

void database_sink::add_row(const shared_table& table, std::string_view rest_of_row) {
  steps_.add_row(table, row_, rest_of_row);
  row_bytes_ += row_.size() + rest_of_row.size();
}

void database_sink::add_ddl(const ddl_event& ddl) {
  // If the database refuses it, all before it is committed.
  if (ddl.kind != "create" && ddl.kind != "truncate") send();
  const shared_table table = tables_.follow(ddl);
  steps_.trace(fmt::format("table {}: {} at SCN {}.", dotted_name(ddl.name.schema, ddl.name.name), ddl.kind,
                           history_.commit()),
               false);
  if (!table || (ddl.kind != "truncate" && ddl.kind != "drop")) return;
  journal_.add_event(ddl, *table, row_);
  steps_.add_row(table, row_);
}

void database_sink::record_fingerprints() {
  row_.clear();
  history_.record(last_change_, row_);
  steps_.add_row(nullptr, row_);
}

void database_sink::end_transaction() {
  filter_.end_transaction();
  if (last_change_ == position_.changes) return;
  if (history_.unrecorded() > 0) record_fingerprints();
  if (position_.commit_scn != history_.commit() || position_.xid != history_.xid_text())
    ++position_.transactions;
  position_.changes = last_change_;
  position_.commit_scn = history_.commit();
  position_.xid = history_.xid_text();
  steps_.end_transaction(position_);
}

void database_sink::send() {
  if (!steps_.has_whole_transactions()) return;
  steps_.reuse(committer_.send(steps_.take_whole_transactions()));
  sent_at_ = clock::now();
}

void database_sink::pause() {
  send();
  committer_.wait_until_idle();  // Also throws for a merge that failed while nothing was sent.
}

pending_commit database_sink::commit() {
  send();
  const output_position reached = {std::string(name_prefix) + found_.id,
                                   static_cast<std::uint64_t>(position_.changes)};
  return std::async(std::launch::deferred, [reached, done = committer_.last_sent()] {
    done.get();
    return std::optional(reached);
  });
}

std::string database_sink::finish(run_result& result) {
  if (repeats_ > 0) asked_.log.note(fmt::format("changes that the replica had already: {}.", repeats_));
  try {
    delivery last = steps_.take_whole_transactions();
    last.status = result.failure ? "failed" : result.is_interrupted ? "stopped" : "done";
    last.error = asked_.without_passwords(result.failure.value_or(""));
    last.must_merge = true;
    committer_.send(std::move(last));
    const std::int64_t missing = count_missing_rows(committer_.state()) - count_missing_rows(found_);
    if (!result.failure && !result.is_interrupted) tables_.warn_of_unused_keys();
    if (missing > 0)
      asked_.log.warn(fmt::format("updates and deletes of rows that the replica lacked: {}.", missing));
  } catch (const std::runtime_error& error) {
    result.failure = error.what();  // It is about earlier changes than any other failure.
    position_ = committer_.give_up(asked_.without_passwords(error.what()));
  }
  return position_.commit_scn ? fmt::format(" The replica holds whole transactions, up to commit SCN {}.",
                                            *position_.commit_scn)
                              : " The replica holds no transaction.";
}

}  // namespace redoflow::database
