// The module's entry points: a running Oracle as a source, and the test of whether it can be one.
#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "pipeline/clients/odbc/connection.hpp"
#include "pipeline/model/connector.hpp"

namespace redoflow::capture {

// How to capture, beside the options that all runs have.
struct settings {
  login as;
  std::string pdb;

  // For a new state.
  bool takes_snapshots = false;
  std::chrono::milliseconds look_back = std::chrono::hours(1);
  // For any state: go on from now, with a new snapshot.
  bool starts_anew = false;

  bool uses_redo_dictionary = false;
  bool is_committed_only = false;
  std::optional<std::uint64_t> window_scns;
  std::size_t fetch_rows = 2000;
  std::chrono::milliseconds poll_interval{200};

  std::string copies_folder;  // Of raw files, which need the definitions beside them. Empty: there is none.
};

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
