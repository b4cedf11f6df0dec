// `redoflow check`: tests a database for capture.
#pragma once

#include "pipeline/model/options.hpp"
#include "pipeline/sources/oracle/logminer/findings.hpp"
#include "pipeline/sources/oracle/logminer/settings.hpp"

namespace redoflow::capture {

// True when capture can run. Throws run_failure.
bool check_database(const settings& chosen, const run_options& options, const printer& print);

}  // namespace redoflow::capture
