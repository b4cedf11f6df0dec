// The part of `redoflow check` that looks at each selected table.
#pragma once

#include <string>

#include "pipeline/model/selection.hpp"
#include "pipeline/sources/oracle/logminer/findings.hpp"
#include "pipeline/sources/oracle/logminer/settings.hpp"

namespace redoflow::capture {

struct database_facts {
  std::string user;  // Quoted.
  int version = 0;   // 0 when it cannot be read.
  bool forces_logging = false;
  bool logs_all_columns = false;
  bool logs_keys = false;
};

// Throws oracle_error.
void check_tables(session& from, const settings& chosen, const selection_options& wanted,
                  const database_facts& facts, findings& found);

}  // namespace redoflow::capture
