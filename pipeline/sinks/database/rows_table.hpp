// The statements on a table's current rows. Each takes any number of rows, which it finds by their keys.
#pragma once

#include <deque>
#include <functional>
#include <span>

#include "pipeline/sinks/database/layout.hpp"

namespace redoflow::database {

class rows_table {
 public:
  struct row {
    std::string_view key;          // Its cells, joined.
    std::span<const cell> values;  // By slot.
    std::int64_t link = 0;         // For a new one: a number that no other has.
  };
  using rows = std::span<const row>;

  rows_table(connection& database, const dialect& sql, const table_shape& table);

  // `slots_of` gets the index of each row that exists, and gives room for its cells. They live as long as
  // this.
  void fetch(rows wanted, const std::function<std::span<cell>(std::size_t)>& slots_of);
  // For each row, whether it exists and has no unknown value.
  std::vector<bool> are_known(rows wanted);
  bool has_rows_without_id();

  // These two give how many rows they have found. An update sets the values that are not absent, and passes
  // over a row that has unknown ones.
  std::int64_t remove(rows gone);
  std::int64_t update(rows patched);
  void append(rows added);
  void remove_all();
  // Sets only the ROWID, and which values are unknown. Gives how many rows it has found.
  std::int64_t mark(rows known);
  // Where a column is marked and yet has a value, one of the two goes.
  void settle(std::size_t column, bool is_value_stale);

  // What DDL has done to all rows.
  void follow(const table_shape& before);

 private:
  cell_rows input_of(rows given, bool with_key, const std::vector<stored_column>& columns,
                     std::string_view last_cells = {});
  std::string matching(std::size_t part) const;
  std::int64_t update_part(std::size_t part, rows patched);
  cell unknown_cell_of(std::span<const cell> values);
  void fill(std::size_t column, std::string_view text);
  void unmark(const std::string& column_name, const std::string& condition);
  void mark_all(std::size_t column);
  cell keep(std::string cells) { return cell(kept_.emplace_back(std::move(cells)).data()); }

  connection& database_;
  const dialect& sql_;
  const table_shape& table_;
  const layout parts_;
  const std::vector<stored_column> key_;
  std::string matches_key_;
  unknown_names unknown_{table_};
  std::deque<std::string> kept_;
};

}  // namespace redoflow::database
