// The module's entry points: a running Oracle as a source, and the test of whether it can be one.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "pipeline/model/connector.hpp"
#include "pipeline/model/options.hpp"
#include "pipeline/sources/oracle/logminer/settings.hpp"
#include "redoflow/parser.hpp"

namespace redoflow::capture {

// Logs in, to learn how the database spells its values. Throws run_failure and stop_signal::stopped.
std::unique_ptr<source> open_logminer(settings chosen, const source_context& context);

using printer = std::function<void(std::string_view)>;

// `redoflow check`. True when capture can run. Throws run_failure.
bool check_database(const settings& chosen, const run_options& options, const printer& print);

// Raw rows carry no types, so a later replay needs the tables as they were when they joined the capture.
// Both calls throw storage_error.

// To FOLDER/.tables-SCN.csv, which --dictionary reads.
void copy_definitions(const std::vector<table>& definitions, std::uint64_t scn, const std::string& folder);
// The zone and the character sets, to FOLDER/.database.toml, which --config reads.
void copy_database_settings(const parser_options& parsing, const std::string& folder);

}  // namespace redoflow::capture
