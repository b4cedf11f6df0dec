#include "pipeline/engine/transaction/overlap.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "pipeline/base/file_system.hpp"

namespace redoflow {
namespace {

constexpr std::size_t prints_max = 1 << 16;
constexpr std::size_t ranges_max = 10'000;

std::uint64_t order_scn(const row& source) { return source.has_commit_scn ? source.commit_scn : source.scn; }

std::uint64_t print_of(const row& source) {
  std::uint64_t print = source.scn * 2 + (source.is_undo ? 1 : 0);
  print = checksum_of(source.sql(), print ^ source.transaction);
  for (const row_text each : {row_text::row_id, row_text::rs_id, row_text::ssn})
    print = checksum_of(source.text(each), print);
  return print;
}

void remember(row_mark::key key, std::uint64_t print, row_mark& mark) {
  if (key > mark.highest) {
    mark.highest = key;
    mark.prints.clear();
    mark.is_cut = false;
  }
  if (key < mark.highest) ++mark.descents;
  if (mark.prints.size() >= prints_max) {
    mark.prints.erase(mark.prints.begin(), mark.prints.end() - prints_max / 2);
    mark.is_cut = true;
  }
  mark.prints.push_back(print);
}

// The pieces of a value have no offset, so two may be equal. LogMiner fills a buffer of some KB before it
// starts another, so a short piece is the last.
bool may_have_a_twin(const row& source) {
  constexpr std::size_t full_piece_min = 512;
  return (source.kind == row_kind::xml_piece || source.kind == row_kind::extended_piece) &&
         source.sql_size >= full_piece_min;
}

std::uint64_t print_of_commit(std::uint64_t scn, xid id, std::uint64_t last_change) {
  const std::uint64_t words[] = {scn, id};
  return checksum_of({reinterpret_cast<const char*>(words), sizeof words}, last_change);
}

[[noreturn]] void refuse_as_unread(std::uint64_t scn) {
  throw overlap_error(
      fmt::format("the earlier inputs have gone past SCN {} without ever reading this change, so it would be "
                  "lost or out of order. "
                  "Cure: give dumps of one query, in their order; or replay this one alone, without --state.",
                  scn));
}

void add_range(std::vector<scn_range>& ranges, scn_range added) {
  const auto first = std::partition_point(ranges.begin(), ranges.end(),
                                          [&](const scn_range& each) { return each.last < added.first; });
  auto end = first;
  for (; end != ranges.end() && end->first <= added.last; ++end)
    added = {std::min(added.first, end->first), std::max(added.last, end->last)};
  ranges.insert(ranges.erase(first, end), added);
  if (ranges.size() <= ranges_max) return;
  ranges[1].first = ranges[0].first;
  ranges.erase(ranges.begin());
}

}  // namespace

bool commit_mark::covers(std::uint64_t commit_scn, xid id) const {
  return commit_scn < scn ||
         (commit_scn == scn && std::find(transactions.begin(), transactions.end(), id) != transactions.end());
}

void commit_mark::advance(std::uint64_t commit_scn, xid id) {
  if (commit_scn < scn) return;
  if (std::exchange(scn, commit_scn) != commit_scn) transactions.clear();
  transactions.push_back(id);
}

void recent_items::add(std::uint64_t scn, std::uint64_t print, std::size_t count_max) {
  if (prints.size() >= count_max) {
    prints.erase(prints.begin(), prints.end() - static_cast<std::ptrdiff_t>(count_max / 2));
    from_scn = half_scn;
  }
  if (prints.size() == count_max / 2) half_scn = highest_scn + 1;
  prints.push_back(static_cast<std::uint32_t>(print));
  highest_scn = std::max(highest_scn, scn);
}

void overlap_filter::begin_input() {
  ++state_.input;
  state_.delivered_before = state_.delivered;
  if (state_.read_now) add_range(state_.read_before, *state_.read_now);
  state_.read_now.reset();
  state_.orders_by_commit = state_.rows_by_commit.descents <= state_.rows_by_scn.descents;
  sorted_recent_.clear();
  holds_rejects_ = has_checked_repeat_ = has_unchecked_repeat_ = false;
  is_unrelated_ = has_dropped_change_ = has_commit_ = false;
  rows_ = matches_running_ = 0;
}

bool overlap_filter::takes_over(const row& first) {
  const std::uint64_t reached =
      std::max(state_.first_scn, state_.read_before.empty() ? 0 : state_.read_before.back().last);
  state_.first_scn = first.has_scn ? order_scn(first) : 0;
  return first.has_scn && first.scn <= reached;
}

void overlap_filter::check_start(const row& next, const log_rules& rules) {
  if (++rows_ > 1 || state_.read_now || next.kind > row_kind::remove || !next.has_scn ||
      state_.read_before.empty() || order_scn(next) > state_.read_before.back().last || lacks_text(next) ||
      rules.starts_statement(next))
    return;
  throw overlap_error(
      "this input starts inside a statement that an earlier one has. Cure: start it at that statement's "
      "first "
      "piece, or earlier.");
}

// Where inputs overlap, the later one's first commit is a repeat.
void overlap_filter::note_commit_without_scn(xid id, std::uint64_t last_change) {
  const std::uint64_t print = print_of_commit(0, id, last_change);
  if (!std::exchange(has_commit_, true) && is_recent(print)) {
    throw overlap_error(
        "an earlier input has this transaction too, and without SCNs the overlap cannot be left out. Cure: "
        "export "
        "the column SCN.");
  }
  state_.recent.add(0, print, recent_max_);
}

void overlap_filter::note_read(const row& next) {
  // In a dump of committed data, a START may lie far before all else.
  if (!next.has_scn || next.kind == row_kind::start || next.kind == row_kind::internal) return;
  const std::uint64_t scn = order_scn(next);
  const scn_range before = state_.read_now.value_or(scn_range{scn, scn});
  state_.read_now = {std::min(before.first, scn), std::max(before.last, scn)};
}

bool overlap_filter::repeats_row(const row& next, row_mark& transaction_rows) {
  if (!next.has_scn) return false;
  const std::uint64_t print = print_of(next);
  if (catches_up(next, {next.scn, 0}, print, transaction_rows)) return true;
  remember({next.scn, 0}, print, transaction_rows);
  return false;
}

bool overlap_filter::repeats_row(const row& next) {
  if (!next.has_scn) return false;
  const std::uint64_t print = print_of(next);
  try {
    if (!is_unrelated_ && is_old_row(next, print)) return true;
  } catch (const overlap_error&) {
    if (!takes_unrelated_inputs_ || has_dropped_change_) throw;
    is_unrelated_ = true;
  }
  if (is_unrelated_ && next.kind < row_kind::internal) check_is_unrelated(print);
  if (next.kind < row_kind::internal) state_.recent.add(order_scn(next), print, recent_max_);
  remember({next.scn, 0}, print, state_.rows_by_scn);
  remember({order_scn(next), next.scn}, print, state_.rows_by_commit);
  return false;
}

bool overlap_filter::is_old_row(const row& next, std::uint64_t print) {
  const bool is_old = state_.orders_by_commit
                          ? catches_up(next, {order_scn(next), next.scn}, print, state_.rows_by_commit)
                          : catches_up(next, {next.scn, 0}, print, state_.rows_by_scn);
  if (!is_old || next.kind >= row_kind::internal) return is_old;
  check_is_recent(order_scn(next), print);
  return has_dropped_change_ = true;
}

// Among many rows a short checksum fits by chance, but not three times running.
void overlap_filter::check_is_unrelated(std::uint64_t print) {
  matches_running_ = is_recent(print) ? matches_running_ + 1 : 0;
  if (matches_running_ >= (rows_ * sorted_recent_.size() > 1 << 22 ? 3 : 1))
    throw overlap_error(
        "an earlier input has this row too, but not those before it. Cure: give dumps in their order.");
}

bool overlap_filter::catches_up(const row& next, row_mark::key key, std::uint64_t print,
                                row_mark& mark) const {
  const bool is_first = std::exchange(mark.input, state_.input) != state_.input;
  if (is_first) {
    mark.is_catching_up = !mark.prints.empty();
    mark.skipped_rows = false;
    mark.matched = 0;
  }
  if (!mark.is_catching_up) return false;

  const bool is_below = key < mark.highest && mark.matched == 0;
  if (is_first || !is_below) {
    const auto found =
        std::find(mark.prints.begin() + std::min(mark.matched, mark.prints.size()), mark.prints.end(), print);
    if (found != mark.prints.end()) {
      if (may_have_a_twin(next) && rows_ == 1 && found != mark.prints.begin() &&
          print == mark.prints.back()) {
        throw overlap_error(
            "this input starts with the piece of a value that the one before ends with, and equal pieces may "
            "follow "
            "each other. Cure: start it at the first row of this SCN.");
      }
      mark.matched = found + 1 - mark.prints.begin();
      mark.is_catching_up = mark.matched < mark.prints.size();
      return true;
    }
  }
  if (is_below) {
    if (next.kind < row_kind::internal) check_was_read(order_scn(next));
    return mark.skipped_rows = true;
  }
  if (mark.skipped_rows || mark.matched > 0 || (mark.is_cut && key == mark.highest)) {
    throw overlap_error(
        "this input goes over rows of an earlier one, but not up to the same last row, so old rows "
        "cannot be told from new. Cure: export every dump with the same query, RS_ID and SSN included.");
  }
  // A row that opens no transaction may have come before its first, unseen, so it proves nothing.
  mark.is_catching_up = key == mark.highest && (next.kind == row_kind::internal || next.is_undo);
  return false;
}

std::uint64_t overlap_filter::short_print(const row& source) {
  return checksum_of(source.sql(), source.scn) | 1;
}

bool overlap_filter::is_marked(const row& source, const row_mark& mark) {
  return std::find(mark.prints.begin(), mark.prints.end(), print_of(source)) != mark.prints.end();
}

bool overlap_filter::repeats_commit(std::uint64_t scn, xid id, std::uint64_t last_change) {
  if (!state_.delivered_before.covers(scn, id)) return false;
  if (last_change == 0) return true;
  check_was_read(scn);
  check_is_recent(scn, print_of_commit(scn, id, last_change));
  return true;
}

void overlap_filter::note_commit(std::uint64_t scn, xid id, std::uint64_t last_change) {
  state_.delivered.advance(scn, id);
  if (last_change != 0) state_.recent.add(scn, print_of_commit(scn, id, last_change), recent_max_);
}

void overlap_filter::check_was_read(std::uint64_t scn) const {
  const auto found = std::partition_point(state_.read_before.begin(), state_.read_before.end(),
                                          [&](const scn_range& each) { return each.last < scn; });
  if (found == state_.read_before.end() || found->first > scn) refuse_as_unread(scn);
}

void overlap_filter::check_is_recent(std::uint64_t scn, std::uint64_t print) {
  if (holds_rejects_) {
    throw overlap_error(
        "these are rejects, and the state has gone past them. Cure: replay them without --state.");
  }
  const bool is_too_old = scn < state_.recent.from_scn;
  (is_too_old ? has_unchecked_repeat_ : has_checked_repeat_) = true;
  if (is_too_old) return;
  if (!is_recent(print)) refuse_as_unread(scn);
}

bool overlap_filter::is_recent(std::uint64_t print) {
  if (sorted_recent_.empty()) {
    sorted_recent_ = state_.recent.prints;
    std::sort(sorted_recent_.begin(), sorted_recent_.end());
  }
  return std::binary_search(sorted_recent_.begin(), sorted_recent_.end(), static_cast<std::uint32_t>(print));
}

}  // namespace redoflow
