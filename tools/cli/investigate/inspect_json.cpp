#include "pipeline/base/errors.hpp"
#include "tools/cli/investigate/inspect_report.hpp"

namespace redoflow::cli {
namespace {

json tables_as_json(const std::vector<table_summary>& tables) {
  json members = json::object();
  for (const table_summary& each : tables) {
    json& counted = members[each.name] = changes_as_json(each.changes);
    counted.update({{"ddl", each.ddl},
                    {"rolled_back", each.rolled_back},
                    {"open", each.open},
                    {"rejected", each.rejected}});
  }
  return members;
}

json activity_as_json(const activity_summary& activity) {
  if (!activity.is_by_time)
    return {{"from_scn", activity.start_scn}, {"step_scns", activity.width}, {"rows", activity.rows}};
  return {{"from_time", wall_time_text(activity.start_time)},
          {"step_seconds", activity.width},
          {"rows", activity.rows}};
}

json dangers_as_json(const std::vector<danger>& dangers) {
  constexpr const char* severities[] = {"stops", "risk", "note"};
  json items = json::array();
  for (const danger& each : dangers) {
    json members = {{"kind", each.kind},
                    {"severity", severities[static_cast<std::size_t>(each.level)]},
                    {"summary", each.summary}};
    if (each.count > 0) members["count"] = each.count;
    members["examples"] = json::array();
    for (const std::string& example : each.examples) members["examples"].push_back(printable(example));
    members["cure"] = printable(each.cure);
    items.push_back(std::move(members));
  }
  return items;
}

}  // namespace

std::string inspection_as_json(const inspection& found, const file_names& files) {
  const counts& totals = found.run.totals;
  json report = {{"complete", !found.run.failure && !found.run.is_interrupted},
                 {"bytes", totals[counter::input_bytes]}};
  if (const auto& scns = found.scns) report["scn"] = {{"from", scns->least}, {"to", scns->most}};
  if (const auto& times = found.times)
    report["time"] = {{"from", wall_time_text(times->least)}, {"to", wall_time_text(times->most)}};
  report["rows"] = ledger_as_json(totals);
  report["transactions"] = {{"committed", totals[counter::transactions_committed]},
                            {"rolled_back", totals[counter::transactions_rolled_back]},
                            {"open", found.open_transactions}};
  report["tables"] = tables_as_json(found.tables);
  if (!found.activity.rows.empty()) report["activity"] = activity_as_json(found.activity);
  report["largest"] = transactions_as_json(files, found.largest);
  report["longest"] = transactions_as_json(files, found.longest);
  report["oldest_open"] = transactions_as_json(files, found.oldest_open);
  report["dangers"] = dangers_as_json(found.dangers);
  return json_line(report);
}

}  // namespace redoflow::cli
