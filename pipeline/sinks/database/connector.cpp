// Reads the options of listing.hpp.

#include <fmt/format.h>

#include <algorithm>
#include <sstream>

#include "pipeline/sinks/database/database_sink.hpp"

namespace redoflow::database {
namespace {

given_key read_key(const std::string& text) {
  const std::size_t equals = text.rfind('=');
  given_key key = {text.substr(0, equals)};
  std::istringstream names(equals == std::string::npos ? "" : text.substr(equals + 1) + ",");
  for (std::string name; std::getline(names >> std::ws, name, ',');) key.columns.push_back(name);
  if (key.table.find('.') == std::string::npos || key.columns.empty() ||
      std::count(key.columns.begin(), key.columns.end(), "") != 0) {
    throw usage_error(fmt::format("--key takes SCHEMA.TABLE=COLUMN,COLUMN, not '{}'", text));
  }
  return key;
}

void add_key(const given_key& key, std::vector<given_key>& keys) {
  for (const given_key& earlier : keys) {
    if (earlier.table == key.table && earlier.columns == key.columns) return;
    // Tables whose names differ only in letter case are two tables.
    if (earlier.table == key.table)
      throw usage_error(fmt::format("--key: {0} was given two keys. Cure: give one, as {0}=A,B.", key.table));
  }
  keys.push_back(key);
}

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
  replica_options replica = {
      .wanted = std::make_shared<const selection>(asked.options.selecting),
      .journal_only = given.has("--journal-only"),
      .stop_on_breaking_change = given.has("--stop-on-breaking-change"),
      .delivery_bytes = std::min<std::size_t>(asked.options.memory_limit / 8, 64 << 20),
      .spool_folder = asked.options.spill_folder,
      .log = asked.log};
  for (const std::string& each : given.all("--key")) add_key(read_key(each), replica.keys);
  replica.merge_interval = given.duration("--merge-interval").value_or(replica.merge_interval);
  replica.retry_for = given.duration("--retry-for").value_or(replica.retry_for);
  if (replica.journal_only && replica.merge_interval.count() != 0)
    throw usage_error("--merge-interval does not go with --journal-only, which never merges");
  return replica;
}

std::unique_ptr<sink> open_replica(const sink_context& context) {
  replica_options replica = replica_options_of(context.asked);
  replica.interrupt = &context.interrupt;
  return std::make_unique<database_sink>(dialect_of(context.asked.output), std::move(replica), context);
}

}  // namespace

REDOFLOW_CONNECTOR = {.check =
                          [](const job& asked) {
                            replica_options_of(asked);
                            check_exactness(asked.options);
                          },
                      .open_sink = open_replica};

}  // namespace redoflow::database
