#include "tools/cli/capture/capture_command.hpp"

#include <memory>
#include <mutex>
#include <optional>

#include "pipeline/engine/checkpoint/state_folder.hpp"
#include "pipeline/sources/oracle/logminer/dictionary_copies.hpp"
#include "pipeline/sources/oracle/logminer/logminer_source.hpp"
#include "pipeline/sources/oracle/logminer/oracle_errors.hpp"
#include "pipeline/sources/oracle/logminer/server.hpp"
#include "tools/cli/capture/login_options.hpp"
#include "tools/cli/capture/metrics.hpp"
#include "tools/cli/capture/status_board.hpp"
#include "tools/cli/rotation_option.hpp"
#include "tools/cli/shared_options.hpp"
#include "tools/cli/stop_on_signal.hpp"
#include "tools/cli/terminal.hpp"

namespace redoflow::cli {
namespace {

constexpr const char* capture_examples = R"(Examples:
  export REDOFLOW_ORACLE_PASSWORD=...
  redoflow capture --oracle db:1521/ORCL --user flow --table 'SALES.%' --state state -o changes.jsonl
  redoflow capture --config capture.toml --snapshot -o sqlite:sales.db

It runs until a signal stops it, or to --to-scn or --to-time.
Exit: 0 done or stopped, 1 bad data or a failure, 2 bad usage, 3 done but rows were rejected.)";

struct capture_job {
  run_job job;
  login_choices login;
  capture::settings chosen;
  std::string metrics_address;
};

void add_mining_options(CLI::App& command, capture::settings& chosen) {
  option_group start(command,
                     "Start (of a new state: the latest change, --from-scn, --from-time or --snapshot)");
  start.flag("--snapshot", chosen.takes_snapshots, "Give each table's rows before its changes");
  start.flag("--resnapshot", chosen.starts_anew,
             "Go on from now, with a truncate and a snapshot of each table");
  start.duration("--look-back", chosen.look_back,
                 "Before --from-scn or --from-time, for transactions' starts (1h)");

  option_group mining(command, "Mining");
  mining.choice("--logminer-dictionary", {"online", "redo"},
                "Today's catalog, or one built into the redo (online)",
                [&](int which) { chosen.uses_redo_dictionary = which == 1; });
  mining.flag("--committed-only", chosen.is_committed_only, "Let LogMiner hold the open transactions");
  mining.number("--session-window", chosen.window_scns, 1, std::uint64_t{1} << 48,
                "The most SCNs to mine at once, where there is redo (adaptive)");
  mining.number("--fetch-size", chosen.fetch_rows, 1, 100'000, "Rows for each fetch (2000)");
  mining.duration("--poll-interval", chosen.poll_interval,
                  "The rest after the newest redo has been mined (200ms)");
}

void check_start(const capture_job& whole) {
  const selection_options& selecting = whole.job.options.selecting;
  const int starts = (selecting.from_scn ? 1 : 0) + (selecting.from_time.empty() ? 0 : 1) +
                     (whole.chosen.takes_snapshots ? 1 : 0);
  if (starts > 1) throw usage_error("give only one of --from-scn, --from-time and --snapshot");
  if (whole.chosen.poll_interval > std::chrono::hours(1))
    throw usage_error("--poll-interval: the most is 1h");
}

// The parser's settings must be known before the run, and a wrong login should create no file.
// False after a signal.
bool ask_database(const capture::settings& chosen, parser_options& parsing) {
  const stop_on_signal signals;
  try {
    capture::server database(chosen.as, chosen.pdb, &signals.request());
    parsing.db_time_zone = database.time_zone();
    parsing.db_charset = database.nls_parameter("NLS_CHARACTERSET");
    parsing.db_national_charset = database.nls_parameter("NLS_NCHAR_CHARACTERSET");
  } catch (const capture::oracle_error& error) {
    throw run_failure(capture::explain(error));
  } catch (const stop_signal::stopped&) {
    return false;
  }
  return !signals.request().is_raised();
}

run_result run_capture(const capture::settings& chosen, status_board& board, run_options options,
                       run_targets targets) {
  // The capture thread warns too.
  std::mutex terminal;
  targets.warn = [&terminal, warn = targets.warn](const std::string& text) {
    const std::lock_guard lock(terminal);
    warn(text);
  };
  targets.progress = [&terminal, &board, show = targets.progress](const counts& totals) {
    board.note(totals);
    const std::lock_guard lock(terminal);
    show(totals);
  };
  options.open_source = [&](const stop_signal& stop) {
    auto source = capture::open_logminer(
        chosen, options, targets.state != nullptr ? targets.state->found().reading.source_position : "",
        {targets.warn, [&](const capture::progress& now) { board.note(now); }}, stop);
    const std::string folder = rotation_folder(targets.records);
    if (folder.empty() || options.formatting.format != output_format::raw) return source;
    return copy_dictionaries(std::move(source), options.parsing, folder);
  };
  run_result result = run(options, targets);
  if (result.failure) board.fail(*result.failure);
  return result;
}

int connect_and_run(capture_job& whole, status_board& board) {
  run_job& job = whole.job;
  const std::shared_ptr<void> metrics =
      whole.metrics_address.empty() ? nullptr : serve_metrics(whole.metrics_address, board);
  if (!ask_database(whole.chosen, job.options.parsing)) return exit_done;
  if (job.state.empty()) say("note", "without --state, the next run will not go on where this one stops.");
  return carry_out(std::move(job));
}

int capture_changes(capture_job& whole) {
  run_job& job = whole.job;
  capture::settings& chosen = whole.chosen;
  chosen.as = complete_login(whole.login);
  chosen.pdb = only_pdb(job.options.selecting);
  if (!chosen.pdb.empty()) job.options.selecting.pdbs = {chosen.pdb};
  check_start(whole);
  job.options.is_live = true;
  job.options.files = {"LogMiner"};
  job.options.tables.emplace();
  std::optional<status_board> board;
  job.find_runner = [&, check_others = job.find_runner](const run_job& checked) -> runner {
    if (check_others) check_others(checked);
    check_options(checked.options);
    return [&](const run_options& options, const run_targets& targets) {
      return run_capture(chosen, *board, options, targets);
    };
  };
  job.option_files.push_back(whole.login.password_file);
  job.find_runner(job);
  check_files(job);
  board.emplace(job.state);
  try {
    const int exit_code = connect_and_run(whole, *board);
    if (exit_code == exit_failed)
      board->fail("the output could not be finished; the run's own message says why.");
    return exit_code;
  } catch (const std::exception& error) {
    board->fail(error.what());
    throw;
  }
}

}  // namespace

void add_capture_command(CLI::App& app, int& exit_code) {
  const auto whole = std::make_shared<capture_job>();
  CLI::App& command =
      add_command(app, "capture", "A running Oracle in; committed changes out, in commit order",
                  capture_examples, [whole, &exit_code] { exit_code = capture_changes(*whole); });
  add_login_options(command, whole->login);
  add_mining_options(command, whole->chosen);
  add_pipeline_options(command, whole->job);
  add_writing_options(command, whole->job);
  option_group(command, "Running")
      .once("--metrics", "[HOST:]PORT", "Serve Prometheus metrics at /metrics (on 127.0.0.1)",
            [whole](const std::string& text) { whole->metrics_address = read_metrics_address(text); });
  add_config_option(command, &whole->job.option_files);
}

}  // namespace redoflow::cli
