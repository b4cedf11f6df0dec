// Reads the options of listing.hpp.

#include <fmt/format.h>

#include <algorithm>

#include "pipeline/sinks/database/database_sink.hpp"
#include "pipeline/sinks/database/history.hpp"

namespace redoflow::database {
namespace {

std::unique_ptr<dialect> dialect_of(const std::string& target) {
  if (target.starts_with("sqlite:")) return sqlite_dialect(target.substr(target.find(':') + 1));
#ifdef REDOFLOW_POSTGRESQL
  if (target.starts_with("postgresql://") || target.starts_with("postgres://"))
    return postgresql_dialect(target);
#endif
  throw usage_error("-o: this build has no output of the kind 'postgresql'");
}

void check_exactness(const run_options& run) {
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
}

replica_options replica_options_of(const job& asked) {
  const option_values& given = asked.connecting;
  replica_options replica = {table_options::of(asked), given.text("--reader-role"),
                             given.duration("--retry-for").value_or(std::chrono::minutes(5)),
                             std::min<std::size_t>(asked.options.memory_limit / 8, 64 << 20),
                             asked.options.spill_folder};
  if (given.has("--reader-role") && (replica.reader_role.empty() || asked.output.starts_with("sqlite:")))
    throw usage_error(
        "--reader-role needs a name and PostgreSQL. SQLite has only the permissions of its file");
  return replica;
}

std::unique_ptr<sink> open_sink_of(const sink_context& context) {
  replica_options replica = replica_options_of(context.asked);
  replica.interrupt = &context.interrupt;
  if (context.source.rereads_tables) replica.rereads = context.asked.rereads;
  if (!context.source.charset.empty()) replica.parsing.db_charset = context.source.charset;
  return std::make_unique<database_sink>(dialect_of(context.asked.output), std::move(replica), context);
}

}  // namespace

REDOFLOW_CONNECTOR = {
    .check =
        [](const job& asked) {
          replica_options_of(asked);
          check_exactness(asked.options);
        },
    .open_sink = open_sink_of,
    .tell_history = [](const job& asked, const history_request& request,
                       byte_output& out) { tell_history(*dialect_of(asked.output), asked, request, out); }};

}  // namespace redoflow::database
