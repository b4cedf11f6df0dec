// The replica's records of itself: the tables whose names start with redoflow_.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "pipeline/sinks/common/tables/table_options.hpp"
#include "pipeline/sinks/database/dialect.hpp"

namespace redoflow::database {

struct replica_position {
  std::int64_t changes = 0;  // Also the number of the last one.
  std::int64_t transactions = 0;
  std::optional<std::int64_t> commit_scn;
  std::uint64_t xid = 0;
  bool is_cut = false;  // More of the last transaction may come.
};

struct table_progress {
  shared_table table;
  std::int64_t journaled = 0;  // Both are numbers of changes.
  std::int64_t merged = 0;
  std::int64_t missing_rows = 0;
  bool has_rows_table = false;
  std::int64_t first_change = 0;  // That its journal has ever had.
  bool has_format_1 = false;

  bool operator==(const table_progress&) const = default;
};

struct replica_state {
  std::string id;
  std::int64_t commits = 0;  // The database's. Tells whether one whose answer was lost has happened.
  replica_position position;
  std::string status;
  std::string last_error;
  naming names = naming::source;
  std::string reader_role;
  std::map<std::int64_t, table_progress> tables;
};

std::int64_t count_missing_rows(const replica_state& state);

// What a row of redoflow_transactions holds. A long transaction has several.
namespace applied {
enum place : std::size_t {
  commit_scn,
  last_change,
  xid,
  last_seq,
  last_scn,
  fingerprints,
  commit_time,
  width
};
inline constexpr const char* table = "redoflow_transactions";
}  // namespace applied

// Creates the records of a new replica, or brings those of format 1 up to date, and commits. Its tables of
// that format are left for the migration. Refuses a newer format.
replica_state open_records(connection& database, const dialect& sql, naming names_if_new);
// Refuses a replica that is not wholly of this format.
replica_state read_records(connection& database);

// Writes what differs.
void save_records(connection& database, const dialect& sql, const replica_state& before,
                  const replica_state& after);

std::int64_t read_commits(connection& database);

void add_trace(connection& database, std::string_view level, std::string_view message);

}  // namespace redoflow::database
