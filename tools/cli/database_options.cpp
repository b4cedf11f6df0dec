#include "tools/cli/database_options.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <sstream>

#include "pipeline/base/errors.hpp"
#include "pipeline/sinks/database/database_sink.hpp"
#include "pipeline/sinks/in_process/format.hpp"
#include "tools/cli/passwords.hpp"
#include "tools/cli/terminal.hpp"

namespace redoflow::cli {
namespace {

using database::replica_options;

class database_destination final : public destination {
 public:
  database_destination(std::unique_ptr<database::dialect> sql, const replica_options& options,
                       const destination_context& context)
      : sink_(std::move(sql), options, context.last_mark) {}

  sink& lines() override { return sink_; }

  std::string finish(run_result& result) override {
    constexpr std::string_view untrue_here = " The output ends inside this transaction.";
    if (result.failure && result.failure->ends_with(untrue_here))
      result.failure->resize(result.failure->size() - untrue_here.size());
    try {
      sink_.finish(result.failure          ? "failed"
                   : result.is_interrupted ? "stopped"
                                           : "done",
                   without_passwords(result.failure.value_or("")));
    } catch (const std::runtime_error& error) {
      result.failure = error.what();  // It is about earlier changes than any other failure.
      sink_.give_up(without_passwords(error.what()));
    }
    if (sink_.repeats() > 0)
      say("note", fmt::format("changes that the replica had already: {}.", sink_.repeats()));
    if (sink_.missing_rows() > 0)
      say("warning",
          fmt::format("updates and deletes of rows that the replica lacked: {}.", sink_.missing_rows()));
    const std::optional<std::int64_t> last = sink_.position().commit_scn;
    return last ? fmt::format(" The replica holds whole transactions, up to commit SCN {}.", *last)
                : " The replica holds no transaction.";
  }

 private:
  database::database_sink sink_;
};

database::given_key read_key(const std::string& text) {
  const std::size_t equals = text.rfind('=');
  database::given_key key = {text.substr(0, equals)};
  std::istringstream names(equals == std::string::npos ? "" : text.substr(equals + 1) + ",");
  for (std::string name; std::getline(names >> std::ws, name, ',');) key.columns.push_back(name);
  if (key.table.find('.') == std::string::npos || key.columns.empty() ||
      std::count(key.columns.begin(), key.columns.end(), "") != 0) {
    throw usage_error(fmt::format("--key takes SCHEMA.TABLE=COLUMN,COLUMN, not '{}'", text));
  }
  return key;
}

void add_key(const database::given_key& key, std::vector<database::given_key>& keys) {
  for (const database::given_key& earlier : keys) {
    if (earlier.table == key.table && earlier.columns == key.columns) return;
    // Tables whose names differ only in letter case are two tables.
    if (earlier.table == key.table)
      throw usage_error(fmt::format("--key: {0} was given two keys. Cure: give one, as {0}=A,B.", key.table));
  }
  keys.push_back(key);
}

std::unique_ptr<database::dialect> dialect_of(const std::string& target) {
  if (target.starts_with("sqlite:")) return database::sqlite_dialect(target.substr(target.find(':') + 1));
#ifdef REDOFLOW_POSTGRESQL
  if (target.starts_with("postgresql://") || target.starts_with("postgres://"))
    return database::postgresql_dialect(target);
#endif
  return nullptr;
}

void check_exactness(const run_options& run, const replica_options& replica) {
  const format_options& format = run.formatting;
  const std::vector<operation>& operations = run.selecting.operations;
  const struct {
    bool is_given;
    std::string_view what;
    std::string_view why;
  } refused[] = {
      {run.mode == run_mode::parse, "parse", "it needs committed transactions; use replay"},
      {run.assume_committed, "--assume-committed", "it needs commits, to apply each transaction once"},
      {format.format != output_format::json, "--format", "it has tables, not records"},
      {!format.events, "--no-events", "it must follow DDL"},
      {format.transaction_markers, "--transaction-markers", "its journal names each change's transaction"},
      {format.include_sql, "--include-sql", "its journal holds values, not SQL"},
      {format.attributes, "--attributes", "its columns have types"},
      {format.decimals_as_strings, "--decimals string", "its numbers are exact as they are"},
      {format.unavailable == unavailable_policy::text, "--unsupported text", "that text is not the value"},
      {std::count(operations.begin(), operations.end(), operation::select_for_update) != 0,
       "select_for_update", "a lock changes no row"},
  };
  for (const auto& each : refused) {
    if (each.is_given)
      throw usage_error(fmt::format("{} does not go with a database: {}", each.what, each.why));
  }
  if (replica.journal_only && replica.merge_interval.count() != 0)
    throw usage_error("--merge-interval does not go with --journal-only, which never merges");
}

// The database's thread warns too, so this cannot go through the progress line.
void warn_from_any_thread(const std::string& text) {
  if (isatty(STDERR_FILENO) != 0) std::fputs("\r\x1b[K", stderr);
  say("warning", text);
}

std::unique_ptr<destination> open_database(replica_options replica, const destination_context& context) {
  std::unique_ptr<database::dialect> sql = dialect_of(context.target);
  if (!sql) {
    if (replica.keys.empty() && !replica.journal_only && replica.merge_interval.count() == 0 &&
        !replica.stop_on_breaking_change) {
      return nullptr;
    }
    throw usage_error(
        "--key, --journal-only, --merge-interval and --stop-on-breaking-change need -o sqlite:PATH or "
        "-o postgresql://...");
  }
  run_options& run = context.options;
  check_exactness(run, replica);
  run.formatting.transaction_markers = true;
  run.formatting.include_sql = true;  // A change's fingerprint is of its SQL, whatever the dictionary.
  packed::choose_format(run.formatting);

  // Two deliveries, their room to grow, and the merge of a step take some more than half of the limit.
  replica.delivery_bytes = std::min<std::size_t>(run.memory_limit / 8, 64 << 20);
  run.memory_limit = std::max<std::size_t>(run.memory_limit - 5 * replica.delivery_bytes, 64 << 10);
  replica.wanted = std::make_shared<const selection>(run.selecting);
  replica.spool_folder = run.spill_folder;
  replica.interrupt = &context.interrupt;
  replica.warn = warn_from_any_thread;
  return std::make_unique<database_destination>(std::move(sql), replica, context);
}

}  // namespace

void add_database_options(CLI::App& command, run_job& job) {
  const auto replica = std::make_shared<replica_options>();
  job.openers.emplace_back(
      [replica](const destination_context& context) { return open_database(*replica, context); });
  if (job.options.mode == run_mode::parse) return;
  option_group group(command, "Databases (-o sqlite:PATH, -o postgresql://...)");
  group.each("--key", "SCHEMA.TABLE=A,B", "Merge this table by these columns; repeatable",
             [replica](const std::string& text) { add_key(read_key(text), replica->keys); });
  group.flag("--journal-only", replica->journal_only, "Leave the merge to a later run");
  group.duration("--merge-interval", replica->merge_interval,
                 "Merge this often, and at the end (with each commit)");
  group.flag("--stop-on-breaking-change", replica->stop_on_breaking_change,
             "Stop before a drop, a rename, or a change of key or type");
  group.duration("--retry-for", replica->retry_for, "How long to try when the connection is lost (5m)");
}

}  // namespace redoflow::cli
