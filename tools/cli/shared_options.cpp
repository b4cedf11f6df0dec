#include "tools/cli/shared_options.hpp"

#include <memory>
#include <utility>

#include <sstream>
#include "pipeline/base/errors.hpp"
#include "tools/cli/format_options.hpp"
#include "tools/cli/limit_options.hpp"
#include "tools/cli/passwords.hpp"
#include "tools/cli/value_options.hpp"

namespace redoflow::cli {
namespace {

constexpr const char* policy_heading = "Bad or incomplete data";

char read_separator(const std::string& text) {
  if (text == "tab" || text == "\\t") return '\t';
  if (text.size() != 1)
    throw usage_error("--separator: expected `tab` or one ASCII character, not '" + printable(text) + "'");
  return text.front();
}

void add_syntax_options(option_group& input, input_syntax& given) {
  input.choice("--input-format", {"csv", "jsonl", "json", "sql", "sdc"},
               "The form of the dumps (default: recognised by content)",
               [&](int which) { given.format = static_cast<input_format>(which); });
  input.once("--separator", "CHAR",
             "What parts the fields of a CSV dump: a character, or tab (default: recognised)",
             [&](const std::string& text) { given.separator = read_separator(text); });
  input.choice("--crlf-in-values", {"keep", "lf"},
               "Read CRLF in a value as it is, or as LF, where lines end in CRLF (default: stop)",
               [&](int which) { given.crlf_in_values = static_cast<crlf_meaning>(which); });
}

void add_connector_option(CLI::App& command, run_job& job, const connector_option& option) {
  using kind = connector_option::kind;
  option_group group(command, std::string(option.heading));
  const std::string name(option.name);
  const std::string value_name(option.value_name);
  const std::string help(option.help);
  const auto take = [&job, &option, name](const std::string& text) {
    if (option.type == kind::number) read_number(name, text, 1, option.most);
    if (option.type == kind::duration) read_duration(name, text);
    if (option.type == kind::file) check_is_no_stray_password(text, "the file of " + name);
    if (option.type == kind::file || option.type == kind::secret_file) job.option_files.push_back(text);
    job.connecting.add(name, text);
    if (option.type == kind::assignments) check_names_differ(name, job.connecting.all(name));
  };
  if (option.type == kind::flag) return group.flag(name, help, [take] { take(""); });
  if (option.type == kind::repeated || option.type == kind::assignments)
    return group.each(name, value_name, help, take);
  if (option.type != kind::choice) return group.once(name, value_name, help, take);
  std::vector<std::string> words;
  std::istringstream listed(value_name);
  for (std::string word; std::getline(listed, word, '|');) words.push_back(word);
  group.choice(name, words, help, [take, words](int which) { take(words[which]); });
}

void add_selection_options(CLI::App& command, run_job& job) {
  selection_options& selecting = job.options.selecting;
  option_group select(command, "Selection");
  add_table_options(command, selecting);
  select.repeated("--columns", "SCHEMA.TABLE=REGEX", selecting.columns,
                  "Keep only these columns; repeatable");
  select.repeated("--exclude-columns", "SCHEMA.TABLE=REGEX", selecting.excluded_columns,
                  "Drop these columns; repeatable");
  select.list("--operations", {"insert", "update", "delete", "select_for_update"},
              "Of insert,update,delete,select_for_update (the first three)",
              [&, is_default = std::make_shared<bool>(true)](int which) {
                if (std::exchange(*is_default, false)) selecting.operations.clear();
                selecting.operations.push_back(static_cast<operation>(which));
              });
  select.number("--from-scn", selecting.from_scn, 0, UINT64_MAX, "Only commits at or after this SCN");
  select.number("--to-scn", selecting.to_scn, 0, UINT64_MAX, "Only commits at or before it");
  select.text("--from-time", "TIME", selecting.from_time, "Only commits at or after 2031-07-09T18:05:42");
  select.text("--to-time", "TIME", selecting.to_time, "Only commits at or before it");
}

}  // namespace

void add_table_options(CLI::App& command, selection_options& selecting) {
  option_group select(command, "Selection");
  select.repeated("--table", "SCHEMA.TABLE", selecting.tables,
                  "LIKE patterns; repeatable (all but Oracle's own)");
  select.repeated("--exclude-table", "REGEX", selecting.excluded_tables,
                  "Matches a whole table name; repeatable");
  select.flag("--case-sensitive", selecting.case_sensitive, "Patterns mind letter case");
  select.repeated("--pdb", "NAME", selecting.pdbs, "Only this container, by SRC_CON_NAME; repeatable");
}

void add_reading_options(CLI::App& command, run_job& job) {
  add_file_arguments(command, job.options.files);
  option_group input(command, "Input");
  if (job.options.mode == run_mode::parse)
    input.repeated("-e,--statement", "SQL", job.options.statements, "Parse this text");
  input.text("--encoding", "NAME", job.options.encoding,
             "The files' character set, as iconv names it (UTF-8)");
  add_syntax_options(input, job.options.dump_syntax);
  add_value_options(input, job.options.parsing);
  add_pipeline_options(command, job);
  if (job.options.mode == run_mode::replay) {
    option_group(command, policy_heading)
        .flag("--assume-committed", job.options.assume_committed,
              "For a dump without commits: emit in input order");
  }
}

void add_pipeline_options(CLI::App& command, run_job& job) {
  run_options& options = job.options;
  options.threads = available_cores();
  option_group(command, "Input")
      .repeated("--dictionary", "FILE", job.dictionaries,
                "An ALL_TAB_COLS export or a CREATE TABLE script; repeatable");
  add_selection_options(command, job);

  option_group policy(command, policy_heading);
  policy.flag("--repair-quotes", options.parsing.repair_quotes,
              "Retry a statement whose quotes were not doubled");
  policy.flag("--allow-gaps", options.allow_gaps, "Go on after MISSING_SCN");

  option_group running(command, "Running");
  running.number("--threads", options.threads, 1, 256, "Threads that parse (all cores)");
  running.size("--memory-limit", options.memory_limit, 64 << 10, std::uint64_t{1} << 48,
               "For open transactions; past it they spill to disk (256M)");
  running.text("--spill-dir", "DIR", options.spill_folder,
               "Where they spill (the state or temporary folder)");
  add_limit_options(command, options.parsing.limits);
}

void add_connector_options(CLI::App& command, run_job& job, const std::vector<connector_listing>& listings,
                           command_set commands) {
  for (const connector_listing& listed : listings) {
    for (const connector_option& each : listed.options) {
      if ((each.commands & commands) != 0) add_connector_option(command, job, each);
    }
  }
}

void add_writing_options(CLI::App& command, run_job& job, command_set commands) {
  run_options& options = job.options;
  option_group output(command, "Output");
  output.text("-o,--output", "TARGET", job.output,
              "A file, sqlite:PATH, postgresql://... or kafka://HOST:PORT/PREFIX (standard output)");
  add_format_options(output, options);
  output.text("--stats", "FILE", job.stats, "Write the ledger and other counts here, as JSON");
  add_connector_options(command, job, sink_listings(), commands);

  option_group policy(command, policy_heading);
  policy.choice("--on-error", {"stop", "skip"}, "At a bad statement or value (stop)",
                [&](int which) { options.skip_errors = which == 1; });
  policy.text("--rejects", "FILE", job.rejects, "Keep skipped rows here, fit to be fed back");
  policy.choice("--unsupported", {"mark", "text", "error", "discard"},
                "For a change with an unavailable column (mark)",
                [&](int which) { options.formatting.unavailable = static_cast<unavailable_policy>(which); });
  if (options.mode == run_mode::replay) {
    policy.duration("--max-transaction-length", options.max_transaction_length,
                    "Reject a transaction that stays open longer than this (default: no limit)");
    policy.flag("--discard-old-transactions", options.discard_old_transactions,
                "Drop and count those instead");
  }

  option_group running(command, "Running");
  running.text("--state", "DIR", job.state, "Checkpoint here, so that the same command resumes");
  running.duration("--checkpoint-interval", options.checkpoint_interval, "How often (1s)");
}

}  // namespace redoflow::cli
