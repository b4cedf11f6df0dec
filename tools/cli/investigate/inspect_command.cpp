#include <memory>

#include "pipeline/sources/oracle/dump/dump_source.hpp"
#include "tools/cli/commands.hpp"
#include "tools/cli/investigate/reports.hpp"

namespace redoflow::cli {
namespace {

constexpr const char* inspect_examples = R"(Examples:
  redoflow inspect redo.csv --dictionary columns.csv
  redoflow inspect monday.csv.gz tuesday.csv.gz --table 'SALES.%' --top 20 --json

Exit: 0 all input was read, whatever it holds; 1 reading stopped early; 2 bad usage.)";

struct inspect_job : run_job {
  bool as_json = false;
  std::size_t top = 5;
};

int carry_out_inspect(inspect_job& job) {
  prepare(job);
  report_printer report;
  const inspection found = inspect(job.options, report.watcher(), job.top);
  const file_names files = input_names(job.options);
  return report.finish(found.run,
                       job.as_json ? inspection_as_json(found, files) : inspection_as_text(found, files));
}

}  // namespace

void add_inspect_command(CLI::App& app, int& exit_code) {
  const auto job = std::make_shared<inspect_job>();
  CLI::App& command =
      add_command(app, "inspect", "What a dump holds, and what endangers its replay", inspect_examples,
                  [job, &exit_code] { exit_code = carry_out_inspect(*job); });
  option_group report(command, "Report");
  report.number("--top", job->top, 0, 1000, "Transactions in each list (5)");
  report.flag("--json", job->as_json, "One JSON object");
  add_reading_options(command, *job);
  add_config_option(command, &job->option_files, "replay");
}

}  // namespace redoflow::cli
