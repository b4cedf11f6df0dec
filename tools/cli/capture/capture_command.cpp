#include <algorithm>

#include "grammar/scan/characters.hpp"
#include "tools/cli/capture/status_board.hpp"
#include "tools/cli/commands.hpp"
#include "tools/cli/terminal.hpp"

namespace redoflow::cli {
namespace {

constexpr const char* capture_examples = R"(Examples:
  export REDOFLOW_ORACLE_PASSWORD=...
  redoflow capture --oracle db:1521/ORCL --user flow --table 'SALES.%' --state state -o changes.jsonl
  redoflow capture --config capture.toml --snapshot -o sqlite:sales.db

It runs until a signal stops it, or to --to-scn or --to-time.
Exit: 0 done or stopped, 1 bad data or a failure, 2 bad usage, 3 done but rows were rejected.)";

constexpr const char* check_examples = R"(Examples:
  redoflow check --oracle db:1521/ORCL --user flow --table 'SALES.%' --snapshot
  redoflow check --config capture.toml > fixes.sql

It changes nothing. Exit: 0 capture can run, 1 it cannot, 2 bad usage.)";

struct capture_job : run_job {
  std::string metrics_address;
};

void choose_oracle(run_job& job) {
  job.live_source = "oracle://";
  // Oracle keeps the names of PDBs in upper case.
  for (std::string& name : job.options.selecting.pdbs) name = scan::upper_case(name);
}

int capture_changes(capture_job& job) {
  choose_oracle(job);
  std::optional<status_board> board;
  job.report = [&](const live_progress& now) { board->update(now); };
  job.on_totals = [&](const counts& totals) { board->update(totals); };
  job.on_failure = [&](const std::string& error) { board->fail(error); };
  prepare(job);
  board.emplace(job.state);
  try {
    const std::shared_ptr<void> metrics =
        job.metrics_address.empty() ? nullptr : serve_metrics(job.metrics_address, *board);
    return carry_out(job);
  } catch (const std::exception& error) {
    board->fail(error.what());
    throw;
  }
}

int check_database(run_job& job) {
  choose_oracle(job);
  check_job(job);
  return source_connector(job).examine(job, print_out) ? exit_done : exit_failed;
}

}  // namespace

void add_capture_commands(CLI::App& app, int& exit_code) {
  const auto job = std::make_shared<capture_job>();
  CLI::App& capture =
      add_command(app, "capture", "A running Oracle in; committed changes out, in commit order",
                  capture_examples, [job, &exit_code] { exit_code = capture_changes(*job); });
  add_connector_options(capture, *job, source_listings(), in_capture);
  add_pipeline_options(capture, *job);
  add_writing_options(capture, *job, in_capture);
  option_group(capture, "Running")
      .once("--metrics", "[HOST:]PORT", "Serve Prometheus metrics at /metrics (on 127.0.0.1)",
            [job](const std::string& text) { job->metrics_address = read_metrics_address(text); });
  add_config_option(capture, &job->option_files);

  CLI::App& check = add_command(app, "check", "Test a database for capture, and print the SQL that it lacks",
                                check_examples, [job, &exit_code] { exit_code = check_database(*job); });
  add_connector_options(check, *job, source_listings(), in_check);
  add_table_options(check, job->options.selecting);
  add_config_option(check, nullptr, "capture");
}

}  // namespace redoflow::cli
