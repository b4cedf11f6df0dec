// What capture's user must be granted. `sql setup` grants it, and `check` tests it.
#pragma once

#include <string>
#include <string_view>

namespace redoflow::capture {

struct oracle_view {
  std::string_view name;
  bool is_read_in_root;      // Otherwise where the tables are.
  bool is_optional = false;  // Capture runs without it.
  bool is_only_in_cdb = false;

  // V$LOG is a synonym, and grants name the view: V_$LOG.
  std::string grant_name() const {
    std::string text = "SYS." + std::string(name);
    if (const std::size_t at = text.find('$'); at != std::string::npos) text.insert(at, "_");
    return text;
  }
};

inline constexpr oracle_view needed_views[] = {
    {"V$INSTANCE", true},
    {"V$DATABASE", true},
    {"V$THREAD", true},
    {"V$LOG", true},
    {"V$LOGFILE", true},
    {"V$ARCHIVED_LOG", true},
    {"V$LOGMNR_CONTENTS", true},
    {"V$DATABASE", false, false, true},
    {"V$PDB_INCARNATION", false, false, true},
    {"GV$TRANSACTION", false},
    {"DBA_TABLES", false},
    {"DBA_TAB_COLS", false},
    {"DBA_CONSTRAINTS", false},
    {"DBA_CONS_COLUMNS", false},
    {"DBA_EXTERNAL_TABLES", false},
    {"DBA_OBJECTS", false},
    {"DBA_INDEXES", false, true},
    {"DBA_IND_COLUMNS", false, true},
    {"DBA_LOG_GROUPS", false, true},
    {"DBA_SUPPLEMENTAL_LOGGING", false, true, true},
    {"V$PDBS", true, true, true},
};

inline std::string_view mining_privilege(int version) {
  return version < 12 ? "SELECT ANY TRANSACTION" : "LOGMINING";
}

}  // namespace redoflow::capture
