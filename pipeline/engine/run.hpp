// The whole pipeline: dumps in, records out.
#pragma once

#include <cstddef>

#include "pipeline/model/options.hpp"

namespace redoflow {

// Throws usage_error for options that cannot be used; all else is in the result.
run_result run(const run_options& options, const run_targets& targets);

// The cores that this process may use.
std::size_t available_cores();

// The checks of run(), for a caller that wants them before it creates any file.
void check_options(const run_options& options);

}  // namespace redoflow
