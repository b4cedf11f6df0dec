// A model database that makes random changes, and spells each as LogMiner would.
//
// Its history is consistent: a where clause holds what the row last held, and a row that one open transaction
// has changed is out of the others' reach. It remembers only a few rows of each table, so memory does not
// grow. When a change needs a row and none is free, it takes one that existed before the history began.
#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "bench/workload/random.hpp"
#include "bench/workload/spec.hpp"
#include "bench/workload/statement.hpp"

namespace redoflow::workload {

struct stored_row {
  std::uint32_t table = 0;
  std::uint64_t number = 0;
  bool exists = true;
  std::vector<std::uint64_t> codes;  // One for each column.
};

class transaction {
 public:
  std::size_t live_changes() const { return steps_.size(); }

 private:
  friend class database;
  struct step {
    operation op;
    std::size_t row;
    std::vector<std::pair<std::uint16_t, std::uint64_t>> old_codes;
  };
  std::vector<stored_row> rows_;
  std::vector<step> steps_;
};

// A statement that a member returns is valid until the next call.
class database {
 public:
  // Throws std::invalid_argument for a spec that is not valid.
  explicit database(const spec& workload);

  const std::vector<table>& tables() const { return tables_; }

  // A change that commits at once. Calling only this gives an endless stream of bare statements.
  const statement& next();

  const statement& change(transaction& open);
  // Reverses the newest live change, of which there must be one.
  const statement& undo(transaction& open);
  // Commits the changes that were not undone, and leaves `open` empty.
  void end(transaction& open);

 private:
  operation choose_operation();
  std::size_t lock_row(transaction& open, operation op);
  stored_row new_row(std::uint32_t table_index);
  std::uint64_t new_code(const table& target);
  std::vector<std::uint16_t> choose_set_columns(const table& target);
  void choose_logged_columns(const table& target, const std::vector<std::uint16_t>& required);
  void begin_statement(operation op, const stored_row& row, bool is_undo);
  void read_values(const stored_row& row, const std::vector<std::uint16_t>& columns, std::vector<value>& out);

  spec spec_;
  std::vector<table> tables_;
  value_maker values_;
  random_source random_;
  std::vector<std::vector<stored_row>> free_rows_;  // For each table.
  std::uint64_t rows_made_ = 0;
  std::vector<std::uint16_t> logged_;
  statement statement_;
};

}  // namespace redoflow::workload
