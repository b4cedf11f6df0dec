// Reads the tables' definitions from the database, as they are now.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "pipeline/model/selection.hpp"
#include "pipeline/sources/oracle/logminer/session.hpp"
#include "redoflow/dictionary.hpp"

namespace redoflow::capture {

struct source_table {
  table definition;
  std::map<std::string, std::size_t>
      readable_columns;  // Those that a query can name, with their DATA_LENGTH.
  std::string last_ddl_time;

  // Differs when the columns do.
  std::uint64_t shape() const;
};

// The selected tables, by schema and name. Both throw oracle_error.
std::vector<source_table> read_catalog(session& from, const selection_options& wanted);
// Only that one, or none.
std::vector<source_table> read_catalog(session& from, const std::string& schema, const std::string& name);

}  // namespace redoflow::capture
