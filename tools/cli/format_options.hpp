// The options that shape the records.
#pragma once

#include "pipeline/engine/run.hpp"
#include "tools/cli/option_group.hpp"

namespace redoflow::cli {

void add_format_options(option_group& output, run_options& options);

}  // namespace redoflow::cli
