// `redoflow capture` and `redoflow check`.
#pragma once

#include "tools/cli/option_group.hpp"

namespace redoflow::cli {

void add_capture_commands(CLI::App& app, int& exit_code);

}  // namespace redoflow::cli
