#include "tools/cli/capture/check_command.hpp"

#include <functional>
#include <memory>
#include <set>

#include "pipeline/sources/oracle/logminer/miner.hpp"
#include "pipeline/sources/oracle/logminer/oracle_grants.hpp"
#include "pipeline/sources/oracle/logminer/table_checks.hpp"
#include "tools/cli/capture/login_options.hpp"
#include "tools/cli/shared_options.hpp"
#include "tools/cli/terminal.hpp"

namespace redoflow::cli {
namespace {
using capture::oracle_error;

constexpr const char* check_examples = R"(Examples:
  redoflow check --oracle db:1521/ORCL --user flow --table 'SALES.%' --snapshot
  redoflow check --config capture.toml > fixes.sql

It changes nothing. Exit: 0 capture can run, 1 it cannot, 2 bad usage.)";

struct check_choices {
  run_job job;
  login_choices login;
  capture::settings chosen;
};

int check_database(check_choices& whole) {
  selection_options& selecting = whole.job.options.selecting;
  whole.chosen.as = complete_login(whole.login);
  whole.chosen.pdb = only_pdb(selecting);
  if (!whole.chosen.pdb.empty()) selecting.pdbs = {whole.chosen.pdb};
  const selection checked(selecting);
  try {
    const int problems = database_checker(whole.chosen, whole.job.options).check_all();
    print_out(problems == 0 ? "-- Capture can run.\n"
                            : fmt::format("-- Capture cannot run yet: {} problem{}.\n", problems,
                                          problems == 1 ? "" : "s"));
    return problems == 0 ? exit_done : exit_failed;
  } catch (const oracle_error& error) {
    constexpr int cannot_create_session = 1045;
    if (!has_code(error, cannot_create_session)) throw run_failure(explain(error));
    throw run_failure(fmt::format("{} Cure: GRANT CREATE SESSION to the user, as `redoflow sql setup` shows.",
                                  error.what()));
  }
}

}  // namespace

void add_check_command(CLI::App& app, int& exit_code) {
  const auto whole = std::make_shared<check_choices>();
  CLI::App& command =
      add_command(app, "check", "Test a database for capture, and print the SQL that it lacks",
                  check_examples, [whole, &exit_code] { exit_code = check_database(*whole); });
  add_login_options(command, whole->login);
  add_table_options(command, whole->job.options.selecting);
  option_group planned(command, "How capture will run");
  planned.flag("--snapshot", whole->chosen.takes_snapshots, "So each table must be readable");
  planned.choice("--logminer-dictionary", {"online", "redo"},
                 "Today's catalog, or one built into the redo (online)",
                 [whole](int which) { whole->chosen.uses_redo_dictionary = which == 1; });
  add_config_option(command, nullptr, "capture");
}

}  // namespace redoflow::cli
