// Where a capture begins, and when a table may join it.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "pipeline/model/options.hpp"
#include "pipeline/sources/oracle/logminer/catalog.hpp"
#include "pipeline/sources/oracle/logminer/logminer_source.hpp"
#include "pipeline/sources/oracle/logminer/position.hpp"

namespace redoflow::capture {

using warner = std::function<void(const std::string&)>;

// One SCN, with the tables' definitions as they were at that SCN.
struct catalog_at_scn {
  horizon at;
  std::vector<source_table> tables;
};

// All here throw oracle_error and run_failure.

// Nothing when it has to be tried again.
std::optional<catalog_at_scn> read_catalog_at_scn(server& from, const selection_options& wanted);

// For a new state, or for one that starts anew from `earlier`. Throws missing_log too.
position first_position(server& from, const settings& chosen, const run_options& options,
                        const catalog_at_scn& now, const std::optional<position>& earlier,
                        source_updates& updates, const warner& warn);

// For a state that goes on: checks that it can, and lets the tables wait that are new in the selection.
void resume(server& from, const settings& chosen, const selection_options& wanted, position& at);

// Under --snapshot, a table that a rename has brought into the selection waits for one of its own.
void take_in_renamed(const table_name& name, const settings& chosen, position& at, const warner& warn);

void check_logging(server& from);
void check_incarnation(const server& from, const position& at);

// Lets a waiting table join once every transaction open at `now` began after the mining of that table did.
// The redo must have been mined up to `now`, and no further.
void admit_tables(const catalog_at_scn& now, position& at, source_updates& updates, const warner& warn);

}  // namespace redoflow::capture
