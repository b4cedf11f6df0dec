// Judges a run against an earlier one.
//
// Machines differ and drift, so a ratio within each run is judged wherever there is one: redoflow's lead over
// a peer of the same version, and its time for each byte relative to another workload. Bare MB/s are judged
// only where no peer is shared and the CPU model is the same.
#pragma once

#include <string>
#include <vector>

#include "bench/harness/results.hpp"

namespace redoflow::harness {

struct finding {
  std::string what;
  double before = 0;
  double now = 0;  // 0 when redoflow has lost its timing.
  bool regressed = false;
};

// `tolerance` is the share of speed that may be lost. Only workloads with the same statements are compared.
std::vector<finding> compare_runs(const results& before, const results& now, double tolerance);

std::string text_report(const std::vector<finding>& findings);

}  // namespace redoflow::harness
