#include "pipeline/sources/oracle/logminer/server.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "pipeline/base/errors.hpp"
#include "pipeline/sources/oracle/logminer/session.hpp"

namespace redoflow::capture {
namespace {

void check_container(session& root, int version, const std::string& pdb) {
  const text_row found =
      version < 12 ? text_row{"NO", ""}
                   : root.first_row({"SELECT CDB, SYS_CONTEXT('USERENV', 'CON_NAME') FROM V$DATABASE"}, 2);
  if (found[0] != "YES") {
    if (!pdb.empty()) throw run_failure("this database has no PDBs. Cure: leave --pdb out.");
  } else if (found[1] != "CDB$ROOT") {
    throw run_failure(
        fmt::format("--oracle leads into the PDB {0}, but logs are mined in the root. Cure: connect to the "
                    "root's service as a common user, and give --pdb {0}.",
                    found[1]));
  } else if (pdb.empty()) {
    throw run_failure("this is a multitenant database. Cure: name the PDB of the tables with --pdb.");
  }
}

std::uint64_t read_pdb_reset_scn(session& in_pdb) {
  constexpr int no_such_view = 942;
  const statement query = {
      "SELECT MAX(BEGIN_RESETLOGS_SCN) FROM V$PDB_INCARNATION"
      " WHERE STATUS = 'CURRENT' AND PDB_INCARNATION# > 0"};
  std::string scn;
  succeeds([&] { scn = in_pdb.first_row(query, 1)[0]; }, {no_such_view});
  return number_of(scn);
}

}  // namespace

server::server(const login& as, std::string pdb, const stop_signal* stop)
    : root_(as, "", stop), pdb_(std::move(pdb)) {
  const std::string version = root_.first_row({"SELECT VERSION FROM V$INSTANCE"}, 1)[0];
  version_ = static_cast<int>(number_of(version.substr(0, version.find('.'))));
  check_container(root_, version_, pdb_);
  const text_row database = root_.first_row(
      {fmt::format("SELECT DBID, RESETLOGS_CHANGE#, {} FROM V$DATABASE", time_text("RESETLOGS_TIME"))}, 3);
  identity_ = {database[0], number_of(database[1]), database[2]};
  if (!pdb_.empty()) pdb_reset_scn_ = read_pdb_reset_scn(in_pdb_.emplace(as, pdb_, stop));
  time_zone_ = tables().first_row({"SELECT DBTIMEZONE FROM DUAL"}, 1)[0];
  // A PDB can have a zone of its own, in which its values WITH LOCAL TIME ZONE are stored.
  if (in_pdb_) root_.execute({"ALTER SESSION SET TIME_ZONE = " + quoted_text(time_zone_)});
}

std::string server::nls_parameter(std::string_view name) {
  return tables().first_row(
      {"SELECT VALUE FROM NLS_DATABASE_PARAMETERS WHERE PARAMETER = " + quoted_text(name)}, 1)[0];
}

// In this order: a transaction that the second query misses has ended before the third, or begun after the
// first.
std::optional<horizon> server::read_horizon() {
  const statement now = {fmt::format("SELECT CURRENT_SCN, {} FROM V$DATABASE", time_text("SYSDATE"))};
  const std::uint64_t before = number_of(tables().first_row(now, 2)[0]);
  const std::string oldest = tables().first_row({"SELECT MIN(START_SCN) FROM GV$TRANSACTION"}, 1)[0];
  const text_row after = tables().first_row(now, 2);
  const std::uint64_t watermark = oldest.empty() ? before : std::min(before, number_of(oldest));
  if (watermark == 0) return std::nullopt;
  return horizon{watermark, number_of(after[0]), after[1]};
}

}  // namespace redoflow::capture
