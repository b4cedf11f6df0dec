// Where a capture begins, and when a table may join it.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "pipeline/model/options.hpp"
#include "pipeline/sources/oracle/logminer/catalog.hpp"
#include "pipeline/sources/oracle/logminer/position.hpp"
#include "pipeline/sources/oracle/logminer/settings.hpp"

namespace redoflow::capture {

using warner = std::function<void(const std::string&)>;

// One SCN, with the tables as they were there.
struct cut {
  horizon at;
  std::vector<source_table> tables;
};

// All here throw oracle_error and run_failure.

// Nothing when it has to be tried again.
std::optional<cut> take_cut(server& from, const selection_options& wanted);

// For a new state, or for one that starts anew from `earlier`. Throws missing_log too.
position first_position(server& from, const settings& chosen, const run_options& options, const cut& now,
                        const std::optional<position>& earlier, source_updates& updates, const warner& warn);

// For a state that goes on: checks that it can, and lets the tables wait that are new in the selection.
void resume(server& from, const settings& chosen, const selection_options& wanted, position& at);

// Under --snapshot, a table that a rename has brought into the selection waits for one of its own.
void take_in_renamed(const table_name& name, const settings& chosen, position& at, const warner& warn);

void check_logging(server& from);
void check_incarnation(const server& from, const position& at);

// Ends the wait of the tables that no transaction before the cut's watermark can have changed unseen. The
// redo must have been mined up to the cut, and no further.
void admit_tables(const cut& now, position& at, source_updates& updates, const warner& warn);

}  // namespace redoflow::capture
