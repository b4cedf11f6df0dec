// What a comparison is to run.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "bench/harness/level.hpp"
#include "bench/harness/user_dump.hpp"
#include "bench/workload/spec.hpp"

namespace redoflow::harness {

struct contender {
  std::string name;
  std::vector<std::string> command;
};

struct planned_workload {
  std::string name;
  workload::spec spec;
  std::optional<user_dump> dump;  // In place of the spec.
  // The workload against which redoflow's time for each byte is given, if that one runs too.
  std::string baseline;
};

struct plan {
  std::string executable;  // redoflow, which always takes part.
  std::vector<contender> peers;
  std::vector<planned_workload> workloads;
  std::vector<level> levels{std::begin(all_levels), std::end(all_levels)};
  std::uint64_t bytes = 32 << 20;
  std::uint64_t seed = 1;
  int repeats = 5;
  double sample_seconds = 0.2;
  double warm_up_seconds = 10;  // For each new process of a peer.
  double patience_seconds = 60;
  bool conformance = true;
};

// Both throw std::invalid_argument with a message for the user.
// Each is NAME=COMMAND, the command being one for the shell.
std::vector<contender> parse_peers(const std::vector<std::string>& options);
// Each is a workload's name, or `sweep` for 10, 100, 500 and 1000 columns.
std::vector<planned_workload> select_workloads(const std::vector<std::string>& names);

}  // namespace redoflow::harness
