#include "pipeline/sources/oracle/logminer/database_check.hpp"

#include <fmt/format.h>

#include <set>
#include <stdexcept>

#include "pipeline/sources/oracle/logminer/miner.hpp"
#include "pipeline/sources/oracle/logminer/oracle_grants.hpp"
#include "pipeline/sources/oracle/logminer/table_checks.hpp"

namespace redoflow::capture {
namespace {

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
    if (tables() != nullptr)
      attempt("the tables", [this] { check_tables(*tables(), chosen_, options_.selecting, facts_, found_); });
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
      const bool lacks_grant = has_code(error, 942) || has_code(error, 1031) || has_code(error, 6550);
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

  // In the wrong one, every fix would be wrong too. A grant that is missing has a test of its own.
  void check_container() const {
    try {
      const server database(chosen_.as, chosen_.pdb, nullptr);
    } catch (const oracle_error& error) {
      if (!has_code(error, 942) && !has_code(error, 1031)) throw;
    }
  }

  void enter_pdb() {
    if (!is_cdb()) return;
    try {
      in_pdb_.emplace(chosen_.as, chosen_.pdb, nullptr);
    } catch (const oracle_error& error) {
      if (!has_code(error, 1031)) throw;
      lacks("SET CONTAINER");
    }
    const auto seen = rows_if_granted(root_, {"SELECT NAME FROM V$PDBS WHERE NAME = ?", {chosen_.pdb}}, 1);
    if (!seen || !seen->empty()) return;
    found_.add(verdict::problem, fmt::format("the root's views hide the PDB from {}", facts_.user),
               in_root({fmt::format("ALTER USER {} SET CONTAINER_DATA = (CDB$ROOT, {}) CONTAINER = CURRENT",
                                    facts_.user, quoted_name(chosen_.pdb))}));
  }

  // By trying, since a grant can come through any role.
  static bool can_read(session& from, std::string_view view) {
    constexpr int mining_not_started = 1306;
    try {
      from.rows({fmt::format("SELECT 1 FROM {} WHERE 1 = 0", view)}, 1);
    } catch (const oracle_error& error) {
      if (has_code(error, 942)) return false;
      // The privilege to mine has a test of its own.
      if (has_code(error, 1031)) return view == "V$LOGMNR_CONTENTS";
      if (!has_code(error, mining_not_started)) throw;
    }
    return true;
  }

  void check_grants() {
    for (const oracle_view& view : needed_views) {
      session* from = view.is_read_in_root ? &root_ : tables();
      if (from != nullptr && (is_cdb() || !view.is_only_in_cdb) && !can_read(*from, view.name))
        lacks("SELECT ON " + view.grant_name(), view.is_only_for_check ? verdict::warning : verdict::problem);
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
      // As a comment, so that running the script stops no database.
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

  // The newest two SCNs. A log switch can spoil a try.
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
      run_end end;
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
    if (!has_code(error, cannot_create_session)) throw run_failure(explain(error));
    throw run_failure(fmt::format("{} Cure: GRANT CREATE SESSION to the user, as `redoflow sql setup` shows.",
                                  error.what()));
  }
}

}  // namespace redoflow::capture
