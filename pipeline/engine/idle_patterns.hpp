#pragma once

#include <vector>

#include "pipeline/engine/run_plan.hpp"

namespace redoflow {

// A mistyped name would otherwise pass for a table with no changes, or let out a column that was to be
// hidden. `emitted` are the tables that had changes, and `tables` is the dictionary at the run's end.
std::vector<warning> find_idle_patterns(const run_plan& plan, const selection& wanted,
                                        std::vector<table_name> emitted, const dictionary& tables);

}  // namespace redoflow
