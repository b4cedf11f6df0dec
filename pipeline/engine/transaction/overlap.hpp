// Tells what a new input repeats of the earlier ones, in this run or under the same --state.
//
// A transaction that has been delivered is known by its commit. One that is still open is known row by row:
// rows below the highest SCN that it has seen are old, and those at that SCN are compared. Where there are no
// commits to go by, all rows count as one such transaction.
//
// What is taken for old must lie in a range that was read, must be one of the recent commits if it is as
// recent as they are, and must lead up to the very rows that were seen last. Anything else is refused.
#pragma once

#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "pipeline/model/log_rules.hpp"
#include "pipeline/model/row.hpp"

namespace redoflow {

// The last commit, with every transaction at its SCN.
struct commit_mark {
  std::optional<std::uint64_t> scn;
  std::vector<xid> transactions;

  bool covers(std::uint64_t commit_scn, xid id) const;
  void advance(std::uint64_t commit_scn, xid id);
};

struct scn_range {
  std::uint64_t first = 0;
  std::uint64_t last = 0;
};

// The newest rows of a sequence.
struct row_mark {
  using key = std::pair<std::uint64_t, std::uint64_t>;

  key highest;
  std::vector<std::uint64_t> prints;  // Of the first row that had it, and all since.
  bool is_cut = false;                // There were too many, and the first are gone.
  std::uint64_t descents = 0;         // How often a row came below it.

  // While a new input goes over old rows.
  std::uint64_t input = 0;
  bool is_catching_up = false;
  bool skipped_rows = false;
  std::uint64_t matched = 0;  // The prints before this one have come again.
};

// Short checksums of the last commits; where there are none, of the last rows.
struct recent_items {
  std::vector<std::uint32_t> prints;  // Oldest first.
  std::uint64_t from_scn = 0;         // None is missing from here on...
  std::uint64_t half_scn = 0;         // ...nor from here on, once the older half has gone.
  std::uint64_t highest_scn = 0;

  void add(std::uint64_t scn, std::uint64_t print, std::size_t count_max);
};

struct overlap_state {
  std::uint64_t input = 0;  // Counts the inputs.
  commit_mark delivered;
  commit_mark delivered_before;  // This input.
  std::vector<scn_range> read_before;
  std::optional<scn_range> read_now;
  recent_items recent;
  std::uint64_t first_scn = 0;  // Of this input.

  // Without commits. A dump is in one of these two orders.
  row_mark rows_by_scn;
  row_mark rows_by_commit;
  bool orders_by_commit = false;
};

// Gives cause and cure; whoever catches it knows the row.
struct overlap_error : std::runtime_error {
  using std::runtime_error::runtime_error;
};

class overlap_filter {
 public:
  // A state writes its recent commits with every checkpoint, so it keeps fewer.
  // With `takes_unrelated_inputs`, an input that repeats no row may go back in SCN.
  explicit overlap_filter(bool takes_unrelated_inputs)
      : recent_max_(1 << 20), takes_unrelated_inputs_(takes_unrelated_inputs) {}
  explicit overlap_filter(overlap_state state) : state_(std::move(state)), recent_max_(1 << 16) {}

  const overlap_state& state() const { return state_; }

  void begin_input();
  // Old rows in such an input are never repeats, and are refused.
  void note_rejects() { holds_rejects_ = true; }
  // Takes an input's first row. True when that leaves no gap after the input before it.
  bool takes_over(const row& first);
  bool starts_after_earlier_inputs() const {
    return !state_.read_before.empty() && state_.read_now &&
           state_.read_now->first > state_.read_before.back().last + 1;
  }
  // Whether all that this input has repeated is too old to be compared.
  bool has_only_unchecked_repeats() const { return has_unchecked_repeat_ && !has_checked_repeat_; }
  // Takes every row.
  void note_read(const row& next);

  // These throw overlap_error.
  // Takes every row, before note_read().
  void check_start(const row& next, const log_rules& rules);
  void note_commit_without_scn(xid id, std::uint64_t last_change);
  // Both remember a row that is new.
  bool repeats_row(const row& next, row_mark& transaction_rows);
  bool repeats_row(const row& next);

  // Whether the input is still where earlier ones have delivered commits.
  bool is_behind(const row& next) const {
    return state_.delivered_before.scn && (!next.has_scn || next.scn <= *state_.delivered_before.scn);
  }
  // `last_change` is the short_print() of its last change, or 0.
  bool repeats_commit(std::uint64_t scn, xid id, std::uint64_t last_change);
  void note_commit(std::uint64_t scn, xid id, std::uint64_t last_change);
  // The same in every export of the row, whatever its columns.
  static std::uint64_t short_print(const row& source);
  static bool is_marked(const row& source, const row_mark& mark);

 private:
  bool catches_up(const row& next, row_mark::key key, std::uint64_t print, row_mark& mark) const;
  bool is_old_row(const row& next, std::uint64_t print);
  void check_is_unrelated(std::uint64_t print);
  bool is_recent(std::uint64_t print);
  void check_was_read(std::uint64_t scn) const;
  void check_is_recent(std::uint64_t scn, std::uint64_t print);

  overlap_state state_;
  std::vector<std::uint32_t> sorted_recent_;  // Made when an input first needs it.
  std::size_t recent_max_;
  bool takes_unrelated_inputs_ = false;

  // Of the current input.
  std::uint64_t rows_ = 0;
  std::uint64_t matches_running_ = 0;  // In an unrelated one: how many changes in a row seem known.
  bool is_unrelated_ = false;
  bool has_dropped_change_ = false;
  bool has_commit_ = false;
  bool holds_rejects_ = false;
  bool has_checked_repeat_ = false;
  bool has_unchecked_repeat_ = false;
};

}  // namespace redoflow
