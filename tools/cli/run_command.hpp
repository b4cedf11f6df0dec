// `redoflow replay` and `redoflow parse`: their options.
#pragma once

namespace CLI {
class App;
}

namespace redoflow::cli {

void add_run_commands(CLI::App& app, int& exit_code);

}  // namespace redoflow::cli
