#include "bench/module/entry_points.hpp"

namespace redoflow::harness {

extern "C" [[gnu::visibility("default")]] const entry_points redoflow_harness = {
    .choose =
        [](plan& chosen, const std::vector<std::string>& parsers, const std::vector<std::string>& workloads,
           const std::string& size) {
          chosen.peers = parse_peers(parsers);
          chosen.workloads = select_workloads(workloads);
          chosen.bytes = workload::parse_size(size);
        },
    .run_comparison = run_comparison,
    .compare_runs = compare_runs,
    .serve_adapter = serve_adapter,
    .has_failures = [](const results& run) { return !run.failures().empty(); },
    .read_json_report = [](const std::string& text) { return from_json(json::parse(text).value_or(json())); },
    .json_report = [](const results& run) { return to_json(run).indented(); },
    .text_report =
        [](const results& run, const std::vector<finding>& findings) {
          return text_report(run) + (findings.empty() ? "" : text_report(findings));
        },
    .svg_chart = svg_chart};

}  // namespace redoflow::harness
