// Brings a table of current rows up to date with a run of its journal, in a few statements for any number of
// changes.
#pragma once

#include "pipeline/sinks/database/dialect.hpp"
#include "pipeline/sinks/database/net_rows.hpp"

namespace redoflow::database {

// To look for the key of each insert costs much, and seldom finds a row. Where it is taken to be free and is
// not, the connection throws key_conflict.
enum class inserted_keys { are_free, may_be_taken };

merge_faults merge(connection& database, const dialect& sql, const replica_table& table,
                   const cell_rows& changes, displaced_rows& displaced, inserted_keys keys);

}  // namespace redoflow::database
