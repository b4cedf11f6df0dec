#pragma once

#include <string>

#include "pipeline/engine/run.hpp"

namespace redoflow::cli {

// The JSON of --stats: the ledger under "rows", and the other counts beside it.
std::string format_stats(const run_result& result, const run_options& options, double seconds);

}  // namespace redoflow::cli
