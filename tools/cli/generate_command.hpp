// `redoflow generate`: a synthetic dump and its dictionary.
#pragma once

namespace CLI {
class App;
}

namespace redoflow::cli {

void add_generate_command(CLI::App& app, int& exit_code);

}  // namespace redoflow::cli
