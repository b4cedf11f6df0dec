// Moves tables to the places that their names call for. A folder cannot be renamed in S3, and Iceberg's paths
// are absolute, so a move makes a new table of copies of the files.
#pragma once

#include "pipeline/sinks/lake/sink/lake_context.hpp"

namespace redoflow::lake {

table_place place_for(const table_shape& table, table_role role);

// Both write records of `state`, whose tables must all be published. The first gives the tables that it has
// moved.
std::set<std::int64_t> move_tables(const lake_context& lake, lake_state& state,
                                   const std::map<std::int64_t, shared_table>& shapes);
void finish_moves(const lake_context& lake, lake_state& state);

}  // namespace redoflow::lake
