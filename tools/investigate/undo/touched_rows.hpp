// The rows that a transaction changed, for telling what else has a bearing on its undo.
#pragma once

#include <cstddef>
#include <cstdint>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "tools/investigate/undo/steps.hpp"

namespace redoflow::undo {

// Past its memory it knows further rows only by their tables.
class touched_rows {
 public:
  explicit touched_rows(std::size_t memory_bytes) : rows_max_(memory_bytes / 256) {}

  // False when two rows had one key for a moment, as in `set n = n + 1`. Oracle checks keys only when such a
  // statement ends, so it cannot be reversed one row at a time.
  [[nodiscard]] bool add(const step_head& change) {
    tables_.insert(change.table);
    if (change.row_id == 0) without_row_id_.insert(change.table);
    if (holders_.size() >= rows_max_) {
      overflowed_.insert(change.table);
      return true;
    }
    for (const std::uint64_t mark : {change.old_key, change.new_key, change.row_id}) {
      if (mark != 0) holders_.try_emplace(mark, 0);
    }
    if (change.old_key == 0 || change.old_key == change.new_key) return true;
    const std::uint64_t holder = std::exchange(holders_[change.old_key], 0);
    if (change.new_key != 0) holders_[change.new_key] = change.row_id;
    return holder == 0 || change.row_id == 0 || holder == change.row_id;
  }

  // Oracle reuses a ROWID, so that counts only where there is no key. DDL is about all rows.
  bool may_hold(const step_head& change) const {
    if (!tables_.contains(change.table)) return false;
    if (overflowed_.contains(change.table)) return true;
    if (change.old_key == 0 && change.new_key == 0)
      return change.row_id == 0 || without_row_id_.contains(change.table) || holders_.contains(change.row_id);
    return holders_.contains(change.old_key) || holders_.contains(change.new_key);
  }

  bool is_exact() const { return overflowed_.empty(); }

 private:
  std::size_t rows_max_;
  std::unordered_set<std::uint64_t> tables_;
  std::unordered_set<std::uint64_t> overflowed_;
  std::unordered_set<std::uint64_t> without_row_id_;  // Tables with a row that only its key can tell.
  // Keys and ROWIDs. For a key that an update gave to a row, also that row's ROWID.
  std::unordered_map<std::uint64_t, std::uint64_t> holders_;
};

}  // namespace redoflow::undo
