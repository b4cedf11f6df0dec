// `redoflow check`: tests a database for capture. The result is a SQL*Plus script, in which findings are
// comments and fixes are SQL.
#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <optional>
#include <set>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "pipeline/base/errors.hpp"
#include "pipeline/model/selection.hpp"
#include "pipeline/sources/oracle/logminer/catalog.hpp"
#include "pipeline/sources/oracle/logminer/logminer_source.hpp"
#include "pipeline/sources/oracle/logminer/miner.hpp"
#include "pipeline/sources/oracle/logminer/oracle_grants.hpp"
#include "pipeline/sources/oracle/logminer/session.hpp"

namespace redoflow::capture {
namespace {

// A problem stops capture, or makes it miss something in every change.
enum class verdict { ok, warning, problem };

struct sql_fix {
  std::string container;  // Empty for a database that has none.
  std::vector<std::string> statements;
};

class findings {
 public:
  explicit findings(printer print) : print_(std::move(print)) {}

  void add(verdict kind, std::string_view text, const sql_fix& fix = {}) {
    constexpr std::string_view labels[] = {"ok", "warning", "PROBLEM"};
    problems_ += kind == verdict::problem ? 1 : 0;
    // SQL*Plus would join the next line to one that ends in a hyphen, so each ends in a full stop.
    std::string lines = fmt::format("-- {}: {}{}\n", labels[static_cast<int>(kind)], printable(text),
                                    text.ends_with('.') ? "" : ".");
    if (!fix.statements.empty() && std::exchange(container_, fix.container) != fix.container)
      lines += printable("ALTER SESSION SET CONTAINER = " + quoted_name(fix.container)) + ";\n";
    for (const std::string& each : fix.statements) lines += printable(each) + ";\n";
    print_(lines);
  }

  int problems() const { return problems_; }

 private:
  printer print_;
  int problems_ = 0;
  std::string container_;
};

// Nothing when a grant is missing. Throws oracle_error.
std::optional<std::vector<text_row>> rows_if_granted(session& from, const statement& query,
                                                     std::size_t columns) {
  std::optional<std::vector<text_row>> rows;
  succeeds([&] { rows = from.rows(query, columns); }, {942, 1031, 41900});
  return rows;
}

struct database_facts {
  std::string user;  // Quoted.
  int version = 0;   // 0 when it cannot be read.
  bool forces_logging = false;
  bool logs_all_columns = false;
  bool logs_keys = false;
};

bool is_too_long_to_mine(std::string_view name) {
  return std::count_if(name.begin(), name.end(), [](char c) { return (c & 0xC0) != 0x80; }) > 30;
}

class table_checker {
 public:
  table_checker(session& from, const settings& chosen, const selection_options& wanted,
                const database_facts& facts, findings& found)
      : from_(from), chosen_(chosen), wanted_(wanted), facts_(facts), found_(found) {
    log_groups_ = list("LOG_GROUP_TYPE", "DBA_LOG_GROUPS");
    logging_ = list("LOGGING", "DBA_TABLES");
    const auto now = rows_if_granted(from_, {"SELECT CURRENT_SCN FROM V$DATABASE"}, 1);
    if (now) scn_ = now->at(0)[0];
  }

  void check(const table& described) {
    const std::string name = quoted_name(described.name.schema) + "." + quoted_name(described.name.name);
    check_logging(described, name);
    check_columns(described, name);
    if (!scn_.empty() && !can_read_past(name)) {
      found_.add(chosen_.takes_snapshots ? verdict::problem : verdict::warning,
                 fmt::format("{} cannot be read for a snapshot", name),
                 fix("GRANT SELECT, FLASHBACK ON {} TO {}", name, facts_.user));
    }
  }

 private:
  using table_facts = std::optional<std::set<text_row>>;

  template <typename... Parts>
  sql_fix fix(fmt::format_string<const Parts&...> form, const Parts&... parts) const {
    return {chosen_.pdb, {fmt::format(form, parts...)}};
  }

  table_facts list(std::string_view column, std::string_view view) {
    statement query = {fmt::format("SELECT OWNER, TABLE_NAME, {} FROM {} WHERE ", column, view)};
    add_table_condition(wanted_, "OWNER", "TABLE_NAME", query);
    const auto rows = rows_if_granted(from_, query, 3);
    return rows ? table_facts(std::in_place, rows->begin(), rows->end()) : std::nullopt;
  }

  void check_logging(const table& described, const std::string& name) {
    const auto has = [&](const table_facts& listed, const char* value) {
      return listed && listed->contains({described.name.schema, described.name.name, value});
    };
    if (log_groups_ && !facts_.logs_all_columns && !has(log_groups_, "ALL COLUMN LOGGING")) {
      const bool logs_key = facts_.logs_keys || has(log_groups_, "PRIMARY KEY LOGGING");
      found_.add(logs_key ? verdict::warning : verdict::problem,
                 fmt::format("updates of {} will {}", name,
                             logs_key ? "lack the columns that do not change" : "not even hold its key"),
                 fix("ALTER TABLE {} ADD SUPPLEMENTAL LOG DATA (ALL) COLUMNS", name));
    }
    if (!facts_.forces_logging && has(logging_, "NO")) {
      found_.add(verdict::warning,
                 fmt::format("{} is NOLOGGING, so direct loads into it will be missed", name),
                 fix("ALTER TABLE {} LOGGING", name));
    }
    if (described.key.empty()) {
      found_.add(verdict::warning, fmt::format("{0} has no primary key, so only its ROWID names a row. Cure: "
                                               "ALTER TABLE {0} ADD PRIMARY KEY (columns)",
                                               name));
    }
  }

  void check_columns(const table& described, const std::string& name) {
    if (is_too_long_to_mine(described.name.name)) {
      found_.add(verdict::problem,
                 fmt::format("LogMiner does not support {0}, whose name has over 30 characters. Cure: "
                             "--exclude-table, or ALTER TABLE {0} RENAME TO a shorter name",
                             name));
    }
    for (const column& each : described.columns) {
      if (each.is_virtual || each.unused) continue;
      if (is_too_long_to_mine(each.name)) {
        found_.add(
            verdict::problem,
            fmt::format("LogMiner does not support {0}, since a column's name has over 30 characters. "
                        "Cure: --exclude-table, or ALTER TABLE {0} RENAME COLUMN {1} TO a shorter name",
                        name, quoted_name(each.name)));
      }
      if (each.type == column_type::unknown || each.type == column_type::json) {
        found_.add(verdict::warning,
                   fmt::format("{}.{} has the type {}, so its values may be unavailable, or LogMiner may not "
                               "support the table. Cure: --exclude-columns, or --exclude-table",
                               name, quoted_name(each.name), each.type_name));
      }
    }
  }

  bool can_read_past(const std::string& name) {
    constexpr int just_altered = 1466;
    const statement query = {"SELECT 1 FROM " + name + " AS OF SCN TO_NUMBER(?) t WHERE 1 = 0", {scn_}};
    bool is_granted = true;
    succeeds([&] { is_granted = rows_if_granted(from_, query, 1).has_value(); }, {just_altered});
    return is_granted;
  }

  session& from_;
  const settings& chosen_;
  const selection_options& wanted_;
  const database_facts& facts_;
  findings& found_;
  table_facts log_groups_;
  table_facts logging_;
  std::string scn_;
};

class database_checker {
 public:
  // Throws oracle_error.
  database_checker(const settings& chosen, const run_options& options, const printer& print)
      : chosen_(chosen), options_(options), root_(chosen.as, "", nullptr), found_(print) {
    facts_.user = quoted_name(root_.first_row({"SELECT USER FROM DUAL"}, 1)[0]);
    if (const auto rows = rows_if_granted(root_, {"SELECT VERSION FROM V$INSTANCE"}, 1))
      facts_.version = static_cast<int>(number_of(rows->at(0)[0].substr(0, 2)));
  }

  // Gives the number of problems.
  int check_all() {
    attempt("the container", [this] { check_container(); });
    if (found_.problems() > 0) return found_.problems();
    attempt("the PDB", [this] { enter_pdb(); });
    attempt("the grants", [this] { check_grants(); });
    attempt("logging", [this] { check_logging(); });
    if (tables() != nullptr) attempt("the tables", [this] { check_tables(*tables()); });
    attempt("mining", [this] { mine_a_little(); });
    return found_.problems();
  }

 private:
  bool is_cdb() const { return !chosen_.pdb.empty(); }
  session* tables() { return !is_cdb() ? &root_ : in_pdb_ ? &*in_pdb_ : nullptr; }
  sql_fix in_root(std::vector<std::string> statements) const {
    return {is_cdb() ? "CDB$ROOT" : "", std::move(statements)};
  }

  void attempt(std::string_view subject, const std::function<void()>& test) {
    try {
      test();
    } catch (const oracle_error& error) {
      const bool lacks_grant = has_code(error, {942, 1031, 6550});
      found_.add(verdict::problem, fmt::format("the test of {} failed: {}", subject,
                                               lacks_grant ? error.what() : explain(error)));
    } catch (const std::runtime_error& error) {
      found_.add(verdict::problem, fmt::format("the test of {} failed: {}", subject, error.what()));
    }
  }

  void lacks(const std::string& grant, verdict kind = verdict::problem) {
    if (!lacking_.insert(grant).second) return;
    found_.add(
        kind,
        fmt::format("{} lacks {}{}", facts_.user, grant,
                    kind == verdict::problem ? "" : ", so a test is left out"),
        in_root({fmt::format("GRANT {} TO {}{}", grant, facts_.user, is_cdb() ? " CONTAINER = ALL" : "")}));
  }

  // In the wrong container, every fix would be wrong too. A grant that is missing has a test of its own.
  void check_container() const {
    succeeds([&] { const server database(chosen_.as, chosen_.pdb, nullptr); }, {942, 1031});
  }

  void enter_pdb() {
    if (!is_cdb()) return;
    if (!succeeds([&] { in_pdb_.emplace(chosen_.as, chosen_.pdb, nullptr); }, {1031})) lacks("SET CONTAINER");
    const auto seen = rows_if_granted(root_, {"SELECT NAME FROM V$PDBS WHERE NAME = ?", {chosen_.pdb}}, 1);
    if (!seen || !seen->empty()) return;
    found_.add(verdict::problem, fmt::format("the root's views hide the PDB from {}", facts_.user),
               in_root({fmt::format("ALTER USER {} SET CONTAINER_DATA = (CDB$ROOT, {}) CONTAINER = CURRENT",
                                    facts_.user, quoted_name(chosen_.pdb))}));
  }

  // Tries the query, since a grant can come through any role.
  static bool can_read(session& from, std::string_view view) {
    constexpr int mining_not_started = 1306;
    try {
      from.rows({fmt::format("SELECT 1 FROM {} WHERE 1 = 0", view)}, 1);
    } catch (const oracle_error& error) {
      if (has_code(error, {942})) return false;
      // The privilege to mine has a test of its own.
      if (has_code(error, {1031})) return view == "V$LOGMNR_CONTENTS";
      if (!has_code(error, {mining_not_started})) throw;
    }
    return true;
  }

  void check_grants() {
    for (const oracle_view& view : needed_views) {
      session* from = view.is_read_in_root ? &root_ : tables();
      if (from != nullptr && (is_cdb() || !view.is_only_in_cdb) && !can_read(*from, view.name))
        lacks("SELECT ON " + view.grant_name(), view.is_optional ? verdict::warning : verdict::problem);
    }
    const std::string privilege(mining_privilege(facts_.version));
    if (facts_.version != 0 &&
        root_.rows({"SELECT PRIVILEGE FROM SESSION_PRIVS WHERE PRIVILEGE = ?", {privilege}}, 1).empty())
      lacks(privilege);
    const statement package = {
        "SELECT OBJECT_NAME FROM ALL_OBJECTS"
        " WHERE OWNER = 'SYS' AND OBJECT_NAME = 'DBMS_LOGMNR' AND OBJECT_TYPE = 'PACKAGE'"};
    if (root_.rows(package, 1).empty()) lacks("EXECUTE ON SYS.DBMS_LOGMNR");
    if (lacking_.empty() && tables() != nullptr)
      found_.add(verdict::ok, facts_.user + " has the grants for mining");
  }

  void check_logging() {
    const text_row database = root_.first_row(
        {"SELECT LOG_MODE, SUPPLEMENTAL_LOG_DATA_MIN, FORCE_LOGGING, SUPPLEMENTAL_LOG_DATA_ALL,"
         " SUPPLEMENTAL_LOG_DATA_PK FROM V$DATABASE"},
        5);
    if (database[0] == "ARCHIVELOG") {
      found_.add(verdict::ok, "the database archives its logs");
    } else {
      // The fix stays a comment, so that running the script shuts no database down.
      found_.add(
          verdict::problem,
          "the database does not archive its logs. Cure, with a restart: SHUTDOWN IMMEDIATE; STARTUP MOUNT; "
          "ALTER DATABASE ARCHIVELOG; ALTER DATABASE OPEN");
    }
    if (database[1] != "NO") {
      found_.add(verdict::ok, "minimal supplemental logging is on");
    } else {
      found_.add(verdict::problem, "minimal supplemental logging is off",
                 in_root({"ALTER DATABASE ADD SUPPLEMENTAL LOG DATA"}));
    }
    facts_.forces_logging = database[2] != "NO";
    if (!facts_.forces_logging) {
      found_.add(verdict::warning,
                 "logging is not forced, so NOLOGGING loads, partitions and LOBs can be missed",
                 in_root({"ALTER DATABASE FORCE LOGGING"}));
    }
    facts_.logs_all_columns = database[3] == "YES";
    facts_.logs_keys = database[4] == "YES";
    if (!in_pdb_) return;
    const auto own =
        rows_if_granted(*in_pdb_, {"SELECT ALL_COLUMN, PRIMARY_KEY FROM DBA_SUPPLEMENTAL_LOGGING"}, 2);
    if (!own || own->empty()) return;
    facts_.logs_all_columns |= own->front()[0] == "YES";
    facts_.logs_keys |= own->front()[1] == "YES";
  }

  void check_tables(session& from) {
    const std::vector<source_table> selected = read_catalog(from, options_.selecting);
    if (selected.empty()) return found_.add(verdict::warning, "no table matches the selection yet");
    found_.add(verdict::ok,
               fmt::format("{} table{} selected", selected.size(), selected.size() == 1 ? " is" : "s are"));
    table_checker checker(from, chosen_, options_.selecting, facts_, found_);
    for (const source_table& each : selected) checker.check(each.definition);
  }

  // Mines the newest two SCNs. A log switch can spoil a try.
  void mine_a_little() {
    constexpr int tries_max = 3;
    server database(chosen_.as, chosen_.pdb, nullptr);
    miner miner(chosen_, options_.selecting);
    row_spool rows(options_);
    for (int tries = 0; tries < tries_max; ++tries) {
      const redo_threads threads = read_threads(database);
      if (threads.flushed_scn == 0) throw run_failure("no thread of redo is open. Cure: open the database.");
      const std::uint64_t first = threads.flushed_scn - 1;
      position at = {.of = database.identity(), .next_scn = first, .watermark = first};
      capture_end end;
      if (!miner.mine(database, threads, threads.flushed_scn, end, at, rows)) continue;
      return found_.add(verdict::ok,
                        fmt::format("LogMiner has mined SCNs {} to {}", first, threads.flushed_scn));
    }
    throw run_failure("the online logs were reused while they were mined. Cure: make them larger.");
  }

  const settings& chosen_;
  const run_options& options_;
  session root_;
  std::optional<session> in_pdb_;
  database_facts facts_;
  std::set<std::string> lacking_;
  findings found_;
};

}  // namespace

bool check_database(const settings& chosen, const run_options& options, const printer& print) {
  try {
    database_checker checker(chosen, options, print);
    print("set define off\n");
    const int problems = checker.check_all();
    print(problems == 0 ? "-- Capture can run.\n"
                        : fmt::format("-- Capture cannot run yet: {} problem{}.\n", problems,
                                      problems == 1 ? "" : "s"));
    return problems == 0;
  } catch (const oracle_error& error) {
    constexpr int cannot_create_session = 1045;
    if (!has_code(error, {cannot_create_session})) throw run_failure(explain(error));
    throw run_failure(fmt::format("{} Cure: GRANT CREATE SESSION to the user, as `redoflow sql setup` shows.",
                                  error.what()));
  }
}

}  // namespace redoflow::capture
