#include <cmath>
#include <initializer_list>
#include <utility>

#include "tools/cli/json_report.hpp"
#include "tools/cli/run_job.hpp"

namespace redoflow::cli {

std::string format_stats(const run_result& result, const run_options& options, double seconds) {
  using enum counter;
  using members = std::initializer_list<std::pair<std::string_view, counter>>;
  json report = {{"rows", ledger_as_json(result.totals)}};
  const auto group = [&](std::string_view name, members counters) {
    for (const auto& [key, which] : counters) report[name][key] = result.totals[which];
  };
  group("transactions", {{"committed", transactions_committed},
                         {"rolled_back", transactions_rolled_back},
                         {"open", transactions_open},
                         {"spilled", transactions_spilled},
                         {"expired", transactions_expired}});
  group("of_the_rows",
        {{"carried", rows_carried}, {"repeated", rows_repeated}, {"discarded", rows_discarded}});
  group("warnings", {{"changes_without_text", changes_without_text},
                     {"unnamed_rows_filtered", unnamed_rows_filtered},
                     {"commits_without_start", commits_without_start},
                     {"dumps_without_csf_or_rollback", dumps_without_csf_or_rollback},
                     {"gaps", gaps},
                     {"ddl_not_followed", ddl_not_followed},
                     {"commits_after_expiry", commits_after_expiry}});
  group("statements", {{"other_ddl", other_ddl}, {"repaired", repaired}});
  group("bytes", {{"read", input_bytes}, {"written", output_bytes}, {"spilled", spilled_bytes}});
  group("cpu_nanoseconds", {{"capture", capture_time},
                            {"decode", decode_time},
                            {"assemble", assemble_time},
                            {"encode", encode_time},
                            {"write", write_time}});

  json::object_t tables;  // Appended to, since inserting by name searches all the earlier names.
  for (const auto& [name, changes] : result.tables) tables.emplace_back(name, changes_as_json(changes));
  report["tables"] = std::move(tables);
  report.update({{"seconds", std::round(seconds * 1e6) / 1e6},
                 {"threads", options.threads},
                 {"kernel", options.scanning.kernel->name}});
  return json_line(report);
}

}  // namespace redoflow::cli
