// One transaction's rows in their order, and which of them an undo row has cancelled.
//
// The older rows may be on disk. The newer stay in their blocks until the log is given copies. Undo nearly
// always takes the newest change, so the index on ROW_ID is built only when one does not.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "pipeline/engine/spill/spilled_rows.hpp"
#include "pipeline/model/row.hpp"

namespace redoflow {

struct position_range {
  log_position first;
  log_position last;
};

// Once it has spilled, whatever touches a row may throw storage_error.
class change_log {
 public:
  using position = log_position;
  static constexpr position none = no_position;
  static constexpr position size_max = none - (1 << 16);

  // Keeps its room for entries.
  void clear();
  void add(const row& source, std::uint64_t arrival);
  // Adds a copy at `index`, or with no row only extends the log that far. Positions passed over are
  // cancelled.
  void restore(position index, const row* source, std::uint64_t arrival, spill_store& store);

  // Appends the rows that came before `arrival_end` and have not been asked for, and gives the first's
  // position.
  position take_uncopied(std::uint64_t arrival_end, std::vector<const row*>& rows);
  // From now on the entries from `first` stand for these copies, which lie in `bytes`.
  void use_copies(position first, std::span<const row* const> copies, std::unique_ptr<char[]> bytes);

  // Moves all rows to disk, and gives their size.
  std::size_t spill(spill_store& store);
  bool has_spilled() const { return spilled_ != nullptr; }
  // What spilling would free, and what it would not.
  std::size_t spillable_bytes() const;
  std::size_t fixed_bytes() const { return spilled_ ? spilled_->memory_bytes() : 0; }

  position size() const { return base_ + entries_.size(); }
  // Live rows other than control rows.
  std::size_t row_count() const { return row_count_; }
  // Of those, DDL of tables that are not selected, which is held only to be followed.
  std::size_t unselected_count() const { return unselected_count_; }

  bool has_undecided_undo() const { return has_undecided_undo_; }

  // Of a live entry. Without `pins`, a row is valid while no more than three others are asked for.
  arrived_row entry_at(position index, chunk_pins* pins = nullptr) {
    return index >= base_ ? entries_[index - base_] : spilled_->at(index, pins);
  }
  const row& at(position index) { return *entry_at(index).source; }
  const row* newest();

  // These see live entries only, and give `none` where there is no more.
  position first_from(position index) {
    return index >= base_ && index < size() && entries_[index - base_].source != nullptr
               ? index
               : first_in(index, size());
  }
  position top() { return size() == 0 ? none : last_up_to(size() - 1); }
  position below(position index) { return index == 0 ? none : last_up_to(index - 1); }
  position above(position index);  // Looks only as far as the rows of one operation can lie apart.
  position find_by_row_id(const row& undo);

  // All from `first` to `last`.
  void cancel(position first, position last);

  static bool can_cancel(const row& undo, const row& change);

 private:
  struct entry : arrived_row {
    position below;        // Once it is cancelled: an earlier entry, with none but cancelled ones between.
    position same_bucket;  // The entry before it in the index, counted from `base_`.
  };

  position first_in(position begin, position end);
  position last_up_to(position index);
  position find_in_memory(const row& undo);
  void count(const row& source, int step);

  std::unique_ptr<spilled_rows> spilled_;
  std::vector<entry> entries_;
  std::vector<position> buckets_;
  std::vector<std::unique_ptr<char[]>> copies_;
  std::size_t row_bytes_ = 0;
  position base_ = 0;  // The position of the first entry in memory.
  position indexed_ = 0;
  position copied_ = 0;
  std::uint32_t row_count_ = 0;
  std::uint32_t unselected_count_ = 0;
  bool has_undecided_undo_ = false;
};

}  // namespace redoflow
