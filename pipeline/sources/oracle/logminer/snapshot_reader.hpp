// Turns one table's snapshot into transactions that commit at its SCN.
//
// Each transaction holds a fixed number of rows in a fixed order, and has the next XID of the table's own
// series. So a capture that resumes from an earlier checkpoint makes the same transactions again, and the
// sink can drop them as repeats.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>

#include "pipeline/sources/oracle/logminer/logminer_source.hpp"
#include "pipeline/sources/oracle/logminer/position.hpp"
#include "pipeline/sources/oracle/logminer/row_spool.hpp"
#include "pipeline/sources/oracle/logminer/snapshot_rows.hpp"

namespace redoflow::capture {

// The table is no longer what it was at the snapshot's SCN.
struct table_changed : std::runtime_error {
  table_changed() : std::runtime_error("DDL has changed it meanwhile.") {}
};

// Throws oracle_error and table_changed.
class snapshot_reader {
 public:
  snapshot_reader(server& from, const settings& chosen, const selection& wanted, const joining_table& table,
                  snapshot_layouts& layouts);

  // Spools the next transaction, and gives its number of rows. Changes nothing of `table` if it throws.
  std::uint64_t read_some(joining_table& table, row_spool& out);

 private:
  std::size_t write_payload();

  std::string pdb_;
  snapshot_layout layout_;
  std::size_t layout_number_ = 0;
  std::optional<session::row_reader> rows_;
  std::string payload_;
};

}  // namespace redoflow::capture
