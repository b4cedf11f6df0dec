// `redoflow bench`: compares redoflow with other parsers, and with its own earlier runs.
#pragma once

namespace CLI {
class App;
}

namespace redoflow::cli {

void add_bench_command(CLI::App& app, int& exit_code);

}  // namespace redoflow::cli
