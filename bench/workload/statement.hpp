// One generated statement, with the values that a parser should find in it.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "bench/workload/tables.hpp"
#include "bench/workload/values.hpp"

namespace redoflow::workload {

// Numbered as OPERATION_CODE.
enum class operation : std::uint8_t { insert = 1, remove = 2, update = 3 };

struct statement {
  operation op = operation::insert;
  const table* target = nullptr;
  bool is_undo = false;
  std::string row_id;
  std::vector<value> new_values;  // An insert's values, or the set list.
  std::vector<value> old_values;  // The where clause.
  std::string sql;
};

// Sets `change.sql` from its other members.
void spell(statement& change, bool row_id_terms);

}  // namespace redoflow::workload
