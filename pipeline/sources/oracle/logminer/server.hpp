// The database, through the one or two sessions that reach it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "pipeline/sources/oracle/logminer/session.hpp"

namespace redoflow::capture {

// SCNs of one incarnation mean nothing in another.
struct incarnation {
  std::string database_id;
  std::uint64_t reset_scn = 0;
  std::string reset_time;

  bool operator==(const incarnation&) const = default;
};

// No transaction that commits after `scn` has redo before `watermark`.
struct horizon {
  std::uint64_t watermark = 0;
  std::uint64_t scn = 0;
  std::string time;
};

class server {
 public:
  // `pdb` is empty for a database that has none. Throws oracle_error, and run_failure when `pdb` does not fit
  // the database.
  server(const login& as, std::string pdb, const stop_signal* stop);

  // Mining happens in the root; tables and their transactions are in the PDB.
  session& root() { return root_; }
  session& tables() { return in_pdb_ ? *in_pdb_ : root_; }

  int version() const { return version_; }  // 11, 19, 23, ...
  const std::string& pdb() const { return pdb_; }
  const incarnation& identity() const { return identity_; }
  // Where the PDB alone was last opened with RESETLOGS; 0 if never, or if the user may not know.
  std::uint64_t pdb_reset_scn() const { return pdb_reset_scn_; }
  const std::string& time_zone() const { return time_zone_; }
  std::string nls_parameter(std::string_view name);

  // Nothing while a transaction does not show its start yet.
  std::optional<horizon> read_horizon();

 private:
  session root_;
  std::optional<session> in_pdb_;
  std::string pdb_;
  int version_ = 0;
  incarnation identity_;
  std::uint64_t pdb_reset_scn_ = 0;
  std::string time_zone_;
};

}  // namespace redoflow::capture
