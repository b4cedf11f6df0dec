#include "pipeline/sources/oracle/logminer/start.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "pipeline/base/errors.hpp"
#include "pipeline/model/ledger.hpp"
#include "pipeline/model/selection.hpp"
#include "pipeline/sources/oracle/logminer/redo_logs.hpp"
#include "pipeline/sources/oracle/logminer/table_names.hpp"

namespace redoflow::capture {
namespace {
using stage = joining_table::stage;

// Each snapshot has its own XIDs, since an output may hold more of one than the checkpoint knows.
constexpr int snapshot_transaction_bits = 24;

struct past_start {
  std::uint64_t scn;  // To mine from.
  std::string time;   // No later than the first commit that is wanted.
};

// Nothing tells which transactions were open back then, so mining begins some time earlier.
past_start find_past_start(server& from, const settings& chosen, const selection_options& wanted,
                           const horizon& now) {
  const redo_threads threads = read_threads(from);
  std::vector<redo_log> logs = list_logs(from, threads, from.identity().reset_scn);
  const std::string from_time = read_time_option(wanted.from_time, "--from-time", false);
  const redo_log* holding = nullptr;
  for (const redo_log& log : logs) {
    const bool is_early = wanted.from_scn ? log.first_scn <= *wanted.from_scn : log.first_time <= from_time;
    if (is_early && (holding == nullptr || log.first_scn > holding->first_scn)) holding = &log;
  }
  if (holding == nullptr) throw missing_log("the database has no log as old as the start", true);

  const std::int64_t earliest = seconds_of(wanted.from_scn ? holding->first_time : from_time) -
                                std::chrono::ceil<std::chrono::seconds>(chosen.look_back).count();
  std::set<std::uint64_t, std::greater<>> beginnings;
  std::uint64_t far_enough = 0;
  for (const redo_log& log : logs) {
    if (log.first_scn < holding->first_scn) beginnings.insert(log.first_scn);
    if (seconds_of(log.first_time) <= earliest) far_enough = std::max(far_enough, log.first_scn);
  }
  std::uint64_t scn = holding->first_scn;
  try {
    for (const std::uint64_t each : beginnings) {
      if (scn <= far_enough) break;
      logs_covering(from, threads, logs, each, scn);
      scn = each;
    }
  } catch (const missing_log&) {
    // The pipeline warns of a transaction whose start is then missing.
  }
  return {std::min(scn, now.watermark), holding->first_time};
}

// The catalog describes today's tables, whose stored columns may have moved since.
void define_for_past(const catalog_at_scn& now, const run_options& options, const std::string& time,
                     source_updates& updates, const warner& warn) {
  std::vector<std::string> altered;
  for (const source_table& each : now.tables) {
    if (options.tables && options.tables->find(each.definition.name)) continue;
    table& defined = updates.definitions.emplace_back(each.definition);
    if (each.last_ddl_time < time) continue;
    defined.positions_trusted = false;
    altered.push_back(dotted_name(defined.name.schema, defined.name.name));
  }
  if (altered.empty()) return;
  warn(fmt::format(
      "{}{} may have had DDL since the start, but the database gives only today's definitions. Cure, "
      "if columns have changed: give those of the start with --dictionary.",
      altered.front(), altered.size() > 1 ? fmt::format(" and {} more", altered.size() - 1) : ""));
}

void check_can_start_anew(const server& from, const position& earlier, const horizon& now) {
  if (from.identity().database_id == earlier.of.database_id && now.scn >= earlier.next_scn &&
      now.scn >= earlier.start_scn) {
    return;
  }
  throw run_failure(
      "this is another database than the state's, or its SCNs have gone back, so the output would take new "
      "changes for old ones. Cure: start with --snapshot, a new --state and a new output.");
}

// The table may have been selected once before, so its snapshot starts with a truncate.
joining_table waiting_from_now(const table_name& name, const settings& chosen, const position& at) {
  return {name.schema,
          name.name,
          stage::waiting,
          at.next_scn + (at.edge.empty() ? 0 : 1),
          chosen.takes_snapshots,
          chosen.takes_snapshots};
}

}  // namespace

void check_logging(server& from) {
  const text_row found =
      from.root().first_row({"SELECT LOG_MODE, SUPPLEMENTAL_LOG_DATA_MIN FROM V$DATABASE"}, 2);
  if (found[0] == "ARCHIVELOG" && found[1] != "NO") return;
  throw run_failure(fmt::format(
      "{}, so changes would be lost. Cure: run `redoflow check`, and the SQL that it prints.",
      found[1] == "NO" ? "supplemental logging is off" : "the database does not archive its logs"));
}

// A DDL between the two readings would leave it open on which side of the SCN it lies.
std::optional<catalog_at_scn> read_catalog_at_scn(server& from, const selection_options& wanted) {
  const std::vector<source_table> before = read_catalog(from.tables(), wanted);
  const std::optional<horizon> now = from.read_horizon();
  if (!now) return std::nullopt;
  catalog_at_scn made = {*now, read_catalog(from.tables(), wanted)};
  const auto is_same = [](const source_table& left, const source_table& right) {
    return left.definition == right.definition;
  };
  if (!std::equal(before.begin(), before.end(), made.tables.begin(), made.tables.end(), is_same))
    return std::nullopt;
  return made;
}

position first_position(server& from, const settings& chosen, const run_options& options,
                        const catalog_at_scn& now, const std::optional<position>& earlier,
                        source_updates& updates, const warner& warn) {
  const selection_options& wanted = options.selecting;
  check_logging(from);
  if (earlier) check_can_start_anew(from, *earlier, now.at);
  position at = {.of = from.identity(),
                 .is_committed_only = chosen.is_committed_only,
                 .tables = wanted.tables,
                 .excluded_tables = wanted.excluded_tables,
                 .start_scn = now.at.scn,
                 .next_scn = now.at.watermark,
                 .snapshots = earlier ? earlier->snapshots : 0};
  if (now.tables.empty()) warn("no table matches the selection yet.");
  if (!chosen.starts_anew && (wanted.from_scn || !wanted.from_time.empty())) {
    const past_start start = find_past_start(from, chosen, wanted, now.at);
    at.watermark = at.next_scn = start.scn;
    at.start_scn = std::max<std::uint64_t>(wanted.from_scn.value_or(1), 1) - 1;
    // DDL from now on is not in the definitions, though it may come before the first wanted commit.
    at.start_scn = std::min(at.start_scn, now.at.scn);
    check_incarnation(from, at);
    define_for_past(now, options, start.time, updates, warn);
    std::vector<const table*> definitions;
    definitions.reserve(now.tables.size());
    for (const source_table& each : now.tables) definitions.push_back(&each.definition);
    record_objects(definitions, now.at.scn, at.objects);
    return at;
  }

  at.watermark = at.next_scn;
  updates.forgets_open_transactions = true;
  for (const source_table& each : now.tables) {
    const table_name& name = each.definition.name;
    at.joining.push_back({name.schema, name.name, stage::waiting, at.next_scn,
                          chosen.takes_snapshots || chosen.starts_anew, chosen.starts_anew});
  }
  admit_tables(now, at, updates, warn);
  return at;
}

void check_incarnation(const server& from, const position& at) {
  if (from.identity() == at.of) {
    // The watermark is read in the PDB, so it cannot pass a reset without a new connection.
    if (from.pdb_reset_scn() <= at.watermark) return;
    throw run_failure(fmt::format(
        "the PDB is in another incarnation: it was opened with RESETLOGS at SCN {}, so changes that were "
        "captured may have been undone. Cure: take the tables anew with --resnapshot.",
        from.pdb_reset_scn()));
  }
  throw run_failure(
      from.identity().database_id != at.of.database_id
          ? fmt::format("the state is of database {}, and this is {}. Cure: check --oracle, or choose "
                        "another --state.",
                        at.of.database_id, from.identity().database_id)
          : fmt::format(
                "the database is in another incarnation: it was opened with RESETLOGS at SCN {}, so changes "
                "that were captured may have been undone. Cure: take the tables anew with --resnapshot.",
                from.identity().reset_scn));
}

void resume(server& from, const settings& chosen, const selection_options& wanted, position& at) {
  check_incarnation(from, at);
  check_logging(from);
  if (at.is_committed_only != chosen.is_committed_only) {
    throw run_failure(
        fmt::format("the state was made {} --committed-only. Cure: keep to that, or add --resnapshot.",
                    at.is_committed_only ? "with" : "without"));
  }
  if (at.tables == wanted.tables && at.excluded_tables == wanted.excluded_tables) return;

  selection_options before = wanted;
  before.tables = at.tables;
  before.excluded_tables = at.excluded_tables;
  const selection had(before);
  const selection has(wanted);
  std::vector<joining_table> joining = at.joining;
  std::erase_if(joining, [&](const joining_table& each) { return !has.has_table(each.schema, each.name); });
  for (const source_table& each : read_catalog(from.tables(), wanted)) {
    const table_name& name = each.definition.name;
    if (had.has_table(name.schema, name.name)) continue;
    joining.push_back(waiting_from_now(name, chosen, at));
  }
  at.joining = std::move(joining);
  at.tables = wanted.tables;
  at.excluded_tables = wanted.excluded_tables;
}

void take_in_renamed(const table_name& name, const settings& chosen, position& at, const warner& warn) {
  if (!chosen.takes_snapshots) {
    return warn(
        fmt::format("a rename has brought {} into the selection. Unless it has been there before, its values "
                    "are typed by their spelling. Cure: give its definition with --dictionary, or take the "
                    "tables anew with --resnapshot.",
                    dotted_name(name.schema, name.name)));
  }
  std::erase_if(at.joining, [&](const joining_table& each) {
    return each.schema == name.schema && each.name == name.name;
  });
  at.joining.push_back(waiting_from_now(name, chosen, at));
}

void admit_tables(const catalog_at_scn& now, position& at, source_updates& updates, const warner& warn) {
  std::map<std::pair<std::string_view, std::string_view>, const source_table*> by_name;
  for (const source_table& each : now.tables)
    by_name[{each.definition.name.schema, each.definition.name.name}] = &each;
  std::vector<const table*> admitted;
  for (joining_table& table : at.joining) {
    if (table.at != stage::waiting || table.mined_from > now.at.watermark) continue;
    const auto found = by_name.find({table.schema, table.name});
    table.at = found != by_name.end() && table.needs_rows ? stage::reading : stage::joined;
    table.scn = now.at.scn;
    table.time = now.at.time;
    table.last_row_id.clear();
    if (table.at == stage::reading) table.last_transaction = at.snapshots++ << snapshot_transaction_bits;
    if (found != by_name.end()) {
      table.fingerprint = found->second->fingerprint();
      updates.definitions.push_back(found->second->definition);
      admitted.push_back(&found->second->definition);
    } else {
      warn(fmt::format(
          "{} was dropped or renamed before it joined the capture, and is left out. Cure, for its "
          "rows under a new name: --resnapshot.",
          dotted_name(table.schema, table.name)));
    }
  }
  record_objects(admitted, now.at.scn, at.objects);
}

}  // namespace redoflow::capture
