#include "pipeline/transaction/tracker.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "grammar/scan/characters.hpp"
#include "parser/lob/held_change.hpp"
#include "pipeline/transaction/undo.hpp"

namespace redoflow {
namespace {

// The sequence of an XID that LogMiner could not resolve.
constexpr xid unresolved = 0xFFFFFFFF;

std::string_view container_of(const row& source) {
  const std::string_view pdb = source.text(row_text::pdb);
  return pdb == "CDB$ROOT" ? std::string_view() : pdb;
}

std::optional<std::uint64_t> scn_of(const row& source) {
  return source.has_scn ? std::optional(source.scn) : std::nullopt;
}

}  // namespace

tracker::tracker(const run_options& options, const selection& wanted, const std::vector<std::string>& files,
                 serial_notes& notes, transaction_pool& pool, release_queue& released)
    : options_(options), wanted_(wanted), files_(files), notes_(notes), pool_(pool), released_(released) {}

void tracker::begin_block(std::size_t number, std::vector<transaction*>& borrowers) {
  block_ = number + 1;
  borrowers_ = &borrowers;
  if (options_.mode == run_mode::parse) unordered_ = &pool_.take();
}

void tracker::end_block() {
  if (unordered_ != nullptr) released_.push(*std::exchange(unordered_, nullptr));
}

void tracker::accept(row& next) {
  ++arrivals_;
  if (!due_.empty() && next.has_scn) release_due(next.scn);
  if (next.kind == row_kind::gap) accept_gap(next);
  if (next.kind >= row_kind::internal)
    ++notes_.counted[next.kind == row_kind::ignored ? counter::filtered : counter::control];
  if (next.kind == row_kind::ignored) return;
  if (unordered_ != nullptr) return accept_unordered(next);

  if (next.kind == row_kind::gap) return;
  if (next.kind == row_kind::internal) return accept_internal(next);
  if (!next.has_xid && !options_.assume_committed) {
    throw run_failure(describe(next) +
                      ": the row has no XID, so its transaction is not known. Cure: export XID, or XIDUSN, "
                      "XIDSLT and XIDSQN; or give --assume-committed.");
  }
  // Without an XID, nothing says which changes such a row ends.
  if (!next.has_xid && next.kind >= row_kind::start) return;
  if (next.kind == row_kind::start) {
    find_or_open(next).saw_start = saw_start_ = true;
    if (commits_without_start_ > 0) note_missing_start();
  } else if (next.kind == row_kind::commit || next.kind == row_kind::rollback) {
    accept_end(next);
  } else {
    accept_change(next);
  }
}

void tracker::accept_unordered(row& next) {
  const bool is_raw = options_.formatting.format == output_format::raw;
  if (next.kind >= row_kind::internal) {
    if (is_raw) unordered_->log.add(next, arrivals_);
    return;
  }
  if (next.kind != row_kind::ddl && (!next.selected || (is_value_part(next.kind) && !is_raw))) {
    ++notes_.counted[counter::filtered];
    return;
  }
  const std::string_view commit_time = next.text(row_text::commit_time);
  const bool wanted = in_range(next.has_commit_scn ? next.commit_scn : scn_of(next),
                               commit_time.empty() ? next.text(row_text::time) : commit_time);
  if (next.kind == row_kind::ddl) {
    next.selected = wanted;  // It is followed either way.
  } else if (!wanted) {
    ++notes_.counted[counter::filtered];
    return;
  }
  note_missing_text(next);
  unordered_->log.add(next, arrivals_);
}

void tracker::accept_change(const row& next) {
  const bool names_table = !next.text(row_text::table).empty();
  if (next.kind != row_kind::ddl &&
      (!next.selected || (next.kind == row_kind::lock && !wanted_.has_operation(next.kind)))) {
    ++notes_.counted[counter::filtered];
    if (is_value_part(next.kind)) find_or_open(next).skips_value_parts = true;
    saw_own_commit_ = saw_own_commit_ || next.has_commit_scn;
    return;
  }
  if (next.is_undo && next.kind != row_kind::ddl) return accept_undo(next);

  transaction& owner = find_or_open(next);
  if (is_value_part(next.kind) && !names_table && owner.skips_value_parts) {
    ++notes_.counted[counter::filtered];
    return;
  }
  owner.skips_value_parts = false;
  note_missing_text(next);
  hold(owner, next);
  if (next.has_commit_scn) note_own_commit(owner, next);
  if (next.kind == row_kind::ddl && !saw_end_ && !owner.scn && !options_.assume_committed && next.has_scn) {
    std::erase(open_ddl_, &owner);
    open_ddl_.push_back(&owner);
  }
}

void tracker::accept_undo(const row& next) {
  transaction* owner = find(next);
  const std::optional<std::size_t> cancelled = owner != nullptr ? apply_undo(owner->log, next) : std::nullopt;
  const bool may_be_stray =
      is_change(next.kind) && next.kind != row_kind::lock && !scan::trim(next.sql()).empty();
  if (!cancelled && owner != nullptr && may_be_stray)
    return hold(*owner, next);  // An error only if it commits.
  notes_.counted[counter::rolled_back] += 1 + cancelled.value_or(0);
}

// An INTERNAL row may give the real ROW_ID of the rows just before it.
void tracker::accept_internal(const row& next) {
  if (next.is_undo || !is_real_row_id(next.row_id()) || !next.selected) return;
  transaction* owner = find(next);
  const row* last = owner != nullptr ? owner->log.newest() : nullptr;
  if (last != nullptr && is_placeholder(last->row_id()) &&
      (next.text(row_text::table).empty() || next.has_same_table(*last))) {
    hold(*owner, next);
  }
}

void tracker::accept_end(const row& next) {
  saw_end_ = true;
  open_ddl_.clear();
  transaction* ended = find(next);
  if (next.kind == row_kind::commit && (ended == nullptr || !ended->saw_start)) {
    if (first_without_start_.empty()) first_without_start_ = describe(next);
    ++commits_without_start_;
    if (saw_start_) note_missing_start();
  }
  if (ended == nullptr) return;
  close(*ended);
  if (next.kind == row_kind::rollback) {
    ++notes_.counted[counter::transactions_rolled_back];
    notes_.counted[counter::rolled_back] += ended->log.row_count();
    pool_.give_back(*ended);
  } else {
    if (next.has_commit_scn || next.has_scn) ended->scn = next.has_commit_scn ? next.commit_scn : next.scn;
    if (!next.text(row_text::time).empty()) ended->time = next.text(row_text::time);
    commit(*ended);
  }
  if (open_.empty()) release_held();
}

void tracker::accept_gap(const row& next) {
  ++notes_.counted[counter::gaps];
  const std::string text =
      describe(next) +
      ": LogMiner reports a gap in the redo (MISSING_SCN or corrupt blocks), so changes may be lost.";
  if (options_.allow_gaps) return notes_.warnings.push_back({"gap", text});
  ++notes_.counted[counter::rejected];
  throw run_failure(text + " Cure: mine again with every log, or go on regardless with --allow-gaps.");
}

void tracker::note_missing_text(const row& next) {
  if (!is_change(next.kind) || next.kind == row_kind::unsupported || !scan::trim(next.sql()).empty()) return;
  ++notes_.counted[counter::changes_without_text];
  if (std::exchange(warned_of_text_, true)) return;
  notes_.warnings.push_back({"text", describe(next) +
                                         ": skipped a change with no SQL_REDO text. That is normal for a "
                                         "temporary table; for any other, a change is lost."});
}

void tracker::note_own_commit(transaction& owner, const row& next) {
  saw_own_commit_ = true;
  const std::string_view time = next.text(row_text::commit_time);
  owner.time = time.empty() ? next.text(row_text::time) : time;
  if (!owner.scn) {
    owner.scn = next.commit_scn;
    std::erase(open_ddl_, &owner);
    if (!options_.assume_committed) due_.emplace(next.commit_scn, owner.first_arrival, &owner);
  }
}

void tracker::note_missing_start() {
  if (!std::exchange(warned_of_start_, true)) {
    notes_.warnings.push_back({"start", first_without_start_ +
                                            ": this transaction commits, but its START is missing, so its "
                                            "first changes may be too. Cure: mine from an earlier SCN."});
  }
  notes_.counted[counter::commits_without_start] += std::exchange(commits_without_start_, 0);
}

transaction* tracker::find(const row& next) {
  const xid id = next.transaction;
  const std::string_view pdb = container_of(next);
  transaction* found = nullptr;
  const bool any_sequence = (id & unresolved) == unresolved;
  for (auto at = open_.lower_bound(any_sequence ? id & ~unresolved : id);
       at != open_.end() && at->first <= id; ++at) {
    transaction& each = *at->second;
    if (!pdb.empty() && !each.pdb.empty() && pdb != each.pdb) continue;
    if (found != nullptr) {
      throw run_failure(
          fmt::format("{}: the row fits two open transactions, {:016X} and {:016X}, so one's end is missing. "
                      "Cure: mine from an earlier SCN, and export all COMMIT and ROLLBACK rows.",
                      describe(next), found->id.value_or(0), at->first));
    }
    found = &each;
  }
  return found;
}

transaction& tracker::find_or_open(const row& next) {
  transaction* owner = find(next);
  if (owner == nullptr) {
    owner = &pool_.take();
    owner->is_open = true;
    owner->first_arrival = arrivals_;
    if (next.has_xid) owner->id = next.transaction;
    open_.emplace(next.transaction, owner);
  }
  if (owner->pdb.empty() && !container_of(next).empty()) owner->pdb = container_of(next);
  if (owner->user.empty() && next.has_xid && next.text(row_text::user) != "UNKNOWN")
    owner->user = next.text(row_text::user);
  return *owner;
}

void tracker::hold(transaction& owner, const row& next) {
  owner.log.add(next, arrivals_);
  if (std::exchange(owner.last_block, block_) != block_) borrowers_->push_back(&owner);
}

void tracker::close(transaction& ended) {
  auto at = open_.lower_bound(ended.id.value_or(0));
  while (at->second != &ended) ++at;
  open_.erase(at);
  if (ended.scn) due_.erase({*ended.scn, ended.first_arrival, &ended});
}

void tracker::commit(transaction& ended) {
  ++notes_.counted[counter::transactions_committed];
  // Where no row ends it, its last change stands in for the commit.
  const row* last = ended.log.newest();
  ended.in_range = last == nullptr || in_range(ended.scn ? ended.scn : scn_of(*last),
                                               ended.time.empty() ? last->text(row_text::time) : ended.time);
  options_.assume_committed ? held_.push_back(&ended) : released_.push(ended);
}

void tracker::release_due(std::optional<std::uint64_t> before_scn) {
  while (!due_.empty() && (!before_scn || std::get<0>(*due_.begin()) < *before_scn)) {
    release_ddl(std::get<0>(*due_.begin()));
    transaction& ended = *std::get<2>(*due_.begin());
    close(ended);
    commit(ended);
  }
}

// COMMITTED_DATA_ONLY gives DDL no COMMIT_SCN, so where COMMIT rows are left out too, its own SCN places it.
void tracker::release_ddl(std::optional<std::uint64_t> before_scn) {
  std::size_t released = 0;
  for (; released < open_ddl_.size(); ++released) {
    transaction& ended = *open_ddl_[released];
    if (before_scn && ended.log.newest()->scn >= *before_scn) break;
    close(ended);
    commit(ended);
  }
  open_ddl_.erase(open_ddl_.begin(), open_ddl_.begin() + released);
}

void tracker::release_held() {
  for (transaction* ended : held_) released_.push(*ended);
  held_.clear();
}

bool tracker::in_range(std::optional<std::uint64_t> scn, std::string_view time) const {
  if (const std::optional<bool> answer = wanted_.has_commit(scn, time)) return *answer;
  throw run_failure(
      "the range cannot be applied, since a row has no SCN or no TIMESTAMP. Cure: export both columns.");
}

void tracker::release_assumed() {
  while (options_.assume_committed && !open_.empty()) {
    transaction& ended = *open_.begin()->second;
    close(ended);
    commit(ended);
  }
  release_held();
}

void tracker::end_input() {
  release_due(std::nullopt);
  if (saw_own_commit_) release_ddl(std::nullopt);
  release_assumed();

  std::uint64_t transactions = 0;
  std::uint64_t rows = 0;
  const transaction* oldest = nullptr;
  for (const auto& [id, each] : open_) {
    // DDL is held even when its table is not selected.
    const auto is_filtered = [](const change_log::entry& held) {
      return held.source != nullptr && !held.source->selected;
    };
    const std::size_t filtered =
        std::count_if(each->log.entries().begin(), each->log.entries().end(), is_filtered);
    notes_.counted[counter::filtered] += filtered;
    if (each->log.row_count() == filtered) continue;
    ++transactions;
    rows += each->log.row_count() - filtered;
    if (oldest == nullptr || each->first_arrival < oldest->first_arrival) oldest = each;
  }
  notes_.counted[counter::transactions_open] = transactions;
  notes_.counted[counter::open] += rows;
  if (oldest == nullptr) return;
  if (!saw_end_ && !saw_own_commit_) {
    throw run_failure(
        files_.back() +
        ": the input has changes but no COMMIT or ROLLBACK, so the export most likely filtered them "
        "away. Cure: export operation codes 6, 7 and 36 too, or give --assume-committed.");
  }
  notes_.warnings.push_back({"open", fmt::format("{} transaction{} still open where the input ends, with {} "
                                                 "row{} not emitted. The oldest is XID {:016X}.",
                                                 transactions, transactions == 1 ? " is" : "s are", rows,
                                                 rows == 1 ? "" : "s", oldest->id.value_or(0))});
}

}  // namespace redoflow
