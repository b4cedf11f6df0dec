#include "tools/cli/stats.hpp"

#include <fmt/format.h>

#include <initializer_list>
#include <utility>

#include "pipeline/formats/json_text.hpp"

namespace redoflow::cli {

std::string format_stats(const run_result& result, const run_options& options, double seconds) {
  using enum counter;
  using members = std::initializer_list<std::pair<std::string_view, counter>>;
  byte_buffer text;
  json_text json(text, *options.scanning.kernel);
  const auto group = [&](std::string_view name, members counters) {
    json.raw(fmt::format(R"("{}":{{)", name));
    for (const auto& [key, which] : counters) json.raw(fmt::format(R"("{}":{},)", key, result.totals[which]));
    json.close('}');
    json.raw(",");
  };

  json.raw("{");
  group("rows", {{"read", read},
                 {"emitted", emitted},
                 {"continuation", continuation},
                 {"merged", merged},
                 {"control", control},
                 {"rolled_back", rolled_back},
                 {"filtered", filtered},
                 {"open", open},
                 {"rejected", rejected}});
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

  json.raw(R"("tables":{)");
  for (const auto& [name, changes] : result.tables) {
    json.string(name);
    json.raw(fmt::format(R"(:{{"insert":{},"update":{},"delete":{},"select_for_update":{}}},)", changes[0],
                         changes[1], changes[2], changes[3]));
  }
  json.close('}');
  json.raw(fmt::format(R"(,"seconds":{:.6f},"threads":{},"kernel":"{}"}})", seconds, options.threads,
                       options.scanning.kernel->name));
  json.raw("\n");
  return std::string(text.view());
}

}  // namespace redoflow::cli
