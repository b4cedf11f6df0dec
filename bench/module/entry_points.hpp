// What `redoflow bench` calls. The harness is a module, so that a first build can leave it out.
#pragma once

#include <stdexcept>
#include <string>
#include <vector>

#include "bench/harness/comparison.hpp"
#include "bench/harness/own_adapter.hpp"
#include "bench/harness/regression.hpp"
#include "bench/harness/report.hpp"

namespace redoflow::harness {

// The module's export `redoflow_harness`.
struct entry_points {
  // Sets the plan's peers, workloads and size from the options' texts. Throws std::invalid_argument.
  void (*choose)(plan&, const std::vector<std::string>& parsers, const std::vector<std::string>& workloads,
                 const std::string& size);
  decltype(&harness::run_comparison) run_comparison;
  decltype(&harness::compare_runs) compare_runs;
  decltype(&harness::serve_adapter) serve_adapter;
  bool (*has_failures)(const results&);

  results (*read_json_report)(const std::string& text);  // Throws std::runtime_error.
  std::string (*json_report)(const results&);
  std::string (*text_report)(const results&, const std::vector<finding>&);
  decltype(&harness::svg_chart) svg_chart;
};

}  // namespace redoflow::harness
