// The query of V$LOGMNR_CONTENTS, and its rows.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "pipeline/sources/oracle/logminer/position.hpp"
#include "pipeline/sources/oracle/logminer/row_spool.hpp"
#include "pipeline/sources/oracle/logminer/server.hpp"
#include "pipeline/sources/oracle/logminer/settings.hpp"

namespace redoflow::capture {

struct contents_filter {
  // Under COMMITTED_DATA_ONLY these are commit SCNs, and rows that have none pass too.
  std::uint64_t first_scn = 0;
  std::uint64_t last_scn = 0;
  std::vector<edge_mark> furthest;        // Rows past these pass with an earlier SCN too.
  std::vector<std::uint64_t> object_ids;  // Sorted. Their rows pass under any name.
};

class contents_query {
 public:
  contents_query(server& from, const settings& chosen, const selection_options& wanted,
                 const contents_filter& filter);

  // Sets only the columns that it reads, which are valid until the next call. Throws oracle_error.
  bool next(fetched_row& row);

 private:
  std::vector<dump_column> joined_;  // In the first cell.
  std::vector<dump_column> texts_;
  std::optional<session::row_reader> rows_;
};

}  // namespace redoflow::capture
