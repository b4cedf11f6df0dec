// Finds the selected tables in the database, and reads their current definitions.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "pipeline/clients/odbc/connection.hpp"
#include "pipeline/model/selection.hpp"
#include "pipeline/sources/oracle/logminer/session.hpp"
#include "redoflow/dictionary.hpp"

namespace redoflow::capture {

struct source_table {
  table definition;
  std::map<std::string, std::size_t> readable_columns;  // Those that a query can name: their DATA_LENGTH.
  std::string last_ddl_time;

  // A fingerprint of the definition, to notice DDL before a snapshot is read.
  std::uint64_t fingerprint() const;
};

// The selected tables, by schema and name. Both throw oracle_error.
std::vector<source_table> read_catalog(session& from, const selection_options& wanted);
// The one table of that name, or none.
std::vector<source_table> read_catalog(session& from, const std::string& schema, const std::string& name);

// Appends --table as a condition in brackets on the two columns, with its binds. The condition may let more
// tables through, since the client filters again.
void add_table_condition(const selection_options& wanted, std::string_view schema_column,
                         std::string_view table_column, statement& query);

}  // namespace redoflow::capture
