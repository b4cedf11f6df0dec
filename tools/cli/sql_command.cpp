#include <fmt/format.h>

#include <algorithm>
#include <memory>
#include <set>

#include "grammar/scan/characters.hpp"
#include "pipeline/base/errors.hpp"
#include "pipeline/sources/oracle/logminer/oracle_grants.hpp"
#include "tools/cli/commands.hpp"
#include "tools/cli/sql_scripts.hpp"
#include "tools/cli/terminal.hpp"

namespace redoflow::cli {
namespace {

constexpr std::string_view setup_start =
    R"sql(-- Prepares Oracle {version} for `redoflow capture`. Read it, and run it in SQL*Plus as SYSDBA{where}.
set define off
whenever sqlerror exit failure

-- The database must archive its logs. If `archive log list` says that it does not, this needs a restart:
--   SHUTDOWN IMMEDIATE
--   STARTUP MOUNT
--   ALTER DATABASE ARCHIVELOG;
--   ALTER DATABASE OPEN;
ALTER DATABASE ADD SUPPLEMENTAL LOG DATA;
-- Without this, a NOLOGGING load leaves no rows in the redo:
--   ALTER DATABASE FORCE LOGGING;

-- The account stays locked until the end, where SQL*Plus asks for its password.
DECLARE
  taken EXCEPTION;
  PRAGMA EXCEPTION_INIT(taken, -1920);
BEGIN
  EXECUTE IMMEDIATE 'CREATE USER {user} IDENTIFIED BY "a1#' || DBMS_RANDOM.STRING('a', 26) || '" ACCOUNT LOCK{all}';
EXCEPTION WHEN taken THEN NULL;
END;
/
)sql";

constexpr std::string_view setup_end = R"sql(
PASSWORD {user}
ALTER USER {user} ACCOUNT UNLOCK;

-- Each table needs these two, the second only for snapshots. `redoflow check` prints them for yours.{move}
--   ALTER TABLE owner.name ADD SUPPLEMENTAL LOG DATA (ALL) COLUMNS;
--   GRANT SELECT, FLASHBACK ON owner.name TO {user};
)sql";

struct setup_choices {
  int version = 19;
  std::string user;
  std::string pdb;
};

// Only plain names, since they also stand in comments, in a literal and in a command of SQL*Plus.
std::string plain_name(std::string_view option, std::string name) {
  name = scan::upper_case(name);
  if (name.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_$#") != std::string::npos ||
      name.front() < 'A' || name.front() > 'Z')
    throw usage_error(fmt::format("{}: expected a letter, and then letters, digits, _, $ or #", option));
  return name;
}

std::string setup_script(const setup_choices& chosen) {
  const bool is_cdb = !chosen.pdb.empty();
  if (is_cdb && chosen.version < 12) throw usage_error("--pdb: Oracle 11g has no PDBs");
  if (!is_cdb && chosen.version >= 21)
    throw usage_error("from Oracle 21c on, every database is multitenant. Cure: name the PDB with --pdb.");
  const std::string usual_user = is_cdb ? "C##REDOFLOW" : "REDOFLOW";
  const std::string user = chosen.user.empty() ? usual_user : plain_name("--user", chosen.user);
  const std::string pdb = is_cdb ? plain_name("--pdb", chosen.pdb) : "";
  const std::string_view all = is_cdb ? " CONTAINER = ALL" : "";

  std::string script = fmt::format(setup_start, fmt::arg("version", chosen.version), fmt::arg("user", user),
                                   fmt::arg("all", all), fmt::arg("where", is_cdb ? ", in the root" : ""));
  std::set<std::string> granted;
  const auto grant = [&](const std::string& what) {
    if (granted.insert(what).second) script += fmt::format("GRANT {} TO {}{};\n", what, user, all);
  };
  grant(fmt::format("CREATE SESSION, {}{}", capture::mining_privilege(chosen.version),
                    is_cdb ? ", SET CONTAINER" : ""));
  grant("EXECUTE ON SYS.DBMS_LOGMNR");
  for (const capture::oracle_view& view : capture::needed_views) {
    if (is_cdb || !view.is_only_in_cdb) grant("SELECT ON " + view.grant_name());
  }
  if (is_cdb)
    script +=
        fmt::format("ALTER USER {} SET CONTAINER_DATA = (CDB$ROOT, {}) CONTAINER = CURRENT;\n", user, pdb);
  return script +
         fmt::format(
             setup_end, fmt::arg("user", user),
             fmt::arg("move", is_cdb ? fmt::format("\n--   ALTER SESSION SET CONTAINER = {};", pdb) : ""));
}

}  // namespace

CLI::App& add_sql_command(CLI::App& app) {
  CLI::App& sql =
      add_command(app, "sql", "Print the SQL*Plus scripts that export ideal files, or set up capture",
                  "Example:\n  redoflow sql dump > dump.sql", [] {});
  add_command(sql, "dump", "Export V$LOGMNR_CONTENTS", "Example:\n  redoflow sql dump > dump.sql",
              [] { print_out(dump_script); });
  add_command(sql, "dictionary", "Export ALL_TAB_COLS with keys and object ids",
              "Example:\n  redoflow sql dictionary > dictionary.sql", [] { print_out(dictionary_script); });

  const auto chosen = std::make_shared<setup_choices>();
  option_group setup(
      add_command(sql, "setup", "Prepare a database and a user for capture",
                  "Example:\n  redoflow sql setup --oracle-version 23 --pdb FREEPDB1 > setup.sql",
                  [chosen] { print_out(setup_script(*chosen)); }),
      "Oracle");
  setup.number("--oracle-version", chosen->version, 11, 99, "11, 12, 18, 19, 21 or 23 (19)");
  setup.text("--user", "NAME", chosen->user, "The user to create (REDOFLOW; C##REDOFLOW with --pdb)");
  setup.text("--pdb", "NAME", chosen->pdb, "The PDB of the tables, in a multitenant database");
  return sql;
}

}  // namespace redoflow::cli
