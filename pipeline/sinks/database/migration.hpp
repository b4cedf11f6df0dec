// Opens a replica, and brings one of format 1 up to date in place.
//
// Each table is migrated in a transaction of its own, so a migration that is cut off goes on with the next
// run.
#pragma once

#include "pipeline/sinks/database/options.hpp"
#include "pipeline/sinks/database/records.hpp"

namespace redoflow::database {

// Throws usage_error and database_error.
replica_state open_replica(connection& database, const dialect& sql, const replica_options& options);

}  // namespace redoflow::database
