// Folds a series of one table's changes into what they leave at each key.
//
// Oracle checks a key only at a statement's end, so in `set id = id + 1` a row may land on a key whose own
// row has yet to leave. That one is set aside, and a deferred key lets it stay so until the commit.
// ROWIDs tell which of them a change means; without those, it is the one that was there first.
#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "pipeline/sinks/database/cells.hpp"
#include "pipeline/sinks/database/dialect.hpp"
#include "pipeline/sinks/database/replica_table.hpp"

namespace redoflow::database {

// Outlives a fold, since a transaction may be longer than one.
struct displaced_rows {
  struct row {
    std::string row_id;  // Empty where it is not known.
    std::string cells;
  };
  struct shared_key {
    std::string holder_id;  // The ROWID of the row that is not set aside.
    std::vector<row> waiting;
  };

  std::string xid;
  std::map<std::string, shared_key, std::less<>> by_key;
};

// What keeps a merge from being exact.
struct merge_faults {
  std::int64_t missing_rows = 0;  // Updates and deletes of rows that were not there.
  bool lacks_key = false;         // A change from while the table had none.
  bool replaces_row = false;      // An insert of a key that was there.
  bool confuses_rows = false;     // Rows shared a key for good, or could not be told apart.
};

class net_rows {
 public:
  using change = std::span<const cell>;  // A row of the journal, whose bytes must outlive this.

  enum class outcome : std::uint8_t { patched, replaced, deleted };
  // What the replica should hold at a key before these changes.
  enum class premise : std::uint8_t { fetched, no_row, a_row };
  struct row {
    outcome result = outcome::patched;
    premise before = premise::fetched;
  };

  net_rows(const replica_table& table, displaced_rows& displaced, merge_faults& faults, std::size_t changes);

  // First show it every change. The rows that it then has are the keys that rows leave, reach or share, taken
  // for empty; give it those that the replica holds.
  void scan_for_move(change next);
  std::span<cell> hold(std::size_t index);

  void apply(change next);

  const std::vector<row>& rows() const { return rows_; }
  // One for each column. Those of a patched row count only where has_value().
  std::span<const cell> values(std::size_t index) const { return {values_.data() + index * width_, width_}; }
  bool has_value(std::size_t index, std::size_t column) const {
    return has_value_[index * width_ + column] != 0;
  }

 private:
  cell key_cell(change next, std::size_t part, bool is_old) const;
  bool has_key(change next) const;
  bool moves(change next) const;
  std::string_view key_of(change next, bool is_old);
  std::size_t find_or_add(change next, bool is_old, row added);
  void clear(std::size_t index);
  void overlay(std::size_t index, change next);
  void move(change next);
  void apply_to_shared_key(change next, displaced_rows::shared_key& shared);
  displaced_rows::shared_key* find_shared(std::string_view key);
  std::string cells_of(std::size_t index) const;
  void restore(std::size_t index, std::string cells);
  void set_aside(std::string_view key, change arriving);
  void bring_forward(std::string_view key, displaced_rows::shared_key& shared, std::string_view row_id);
  void vacate(std::string_view key);

  const replica_table& table_;
  std::size_t width_;
  displaced_rows& displaced_;
  merge_faults& faults_;
  std::unordered_map<std::string_view, std::size_t> index_of_;
  std::vector<row> rows_;
  std::vector<cell> values_;
  std::vector<char> has_value_;
  std::deque<std::string> kept_bytes_;
};

// Brings a table of current rows up to date with a stretch of its journal, in a few statements for any number
// of changes.

// To look for the key of each insert costs much, and seldom finds a row. Where it is taken to be free and is
// not, the connection throws key_conflict.
enum class inserted_keys { are_free, may_be_taken };

merge_faults merge(connection& database, const dialect& sql, const replica_table& table,
                   const cell_rows& changes, displaced_rows& displaced, inserted_keys keys);

}  // namespace redoflow::database
