// The committed changes of one row, and the DDL of its table, in commit order.
//
// This is a replay of the row's table that goes on past bad rows and gaps. A change that does not log the
// named columns belongs to the row when it has the ROWID that an earlier change showed the row to have.
#pragma once

#include <cstdint>

#include "pipeline/formats/record_format.hpp"
#include "tools/investigate/explain/row_query.hpp"
#include "tools/investigate/list_sink.hpp"

namespace redoflow {

struct row_history {
  run_result run;
  std::uint64_t changes = 0;  // That were written.
  bool has_more = false;
  std::uint64_t untied = 0;  // Changes of the table that nothing ties to this row or to another.
};

using format_maker = std::function<std::unique_ptr<record_format>(const selection&)>;

// Writes at most `changes_max`. Throws usage_error.
row_history trace_row(run_options options, const run_watcher& watcher, const row_query& query,
                      std::uint64_t changes_max, const format_maker& make_shown, byte_output& out);

}  // namespace redoflow
