// Applies --partition-by. A table then keeps its partitioning through renames, until the option says
// something else.
#pragma once

#include "pipeline/sinks/lake/sink/options.hpp"
#include "pipeline/sinks/lake/sink/records.hpp"

namespace redoflow::lake {

// For each shape that a table has on the way to a commit. Ends a rule whose column has gone, and
// waits while one that is named is missing.
void offer_partitioning(const lake_options& options, table_record& record);
// For the last shape. True if it has changed the record. Throws if the option does not fit the table.
bool take_partitioning(const lake_options& options, table_record& record);

}  // namespace redoflow::lake
