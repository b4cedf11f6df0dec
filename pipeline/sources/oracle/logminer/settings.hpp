// How to capture, beside the options that all runs have.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

#include "pipeline/clients/odbc/connection.hpp"

namespace redoflow::capture {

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

}  // namespace redoflow::capture
