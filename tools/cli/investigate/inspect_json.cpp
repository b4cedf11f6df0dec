#include "pipeline/base/errors.hpp"
#include "tools/cli/investigate/inspect_report.hpp"

namespace redoflow::cli {
namespace {
using harness::json;

json flag_as_json(bool value) { return json(json::type::boolean, value ? "true" : "false"); }

json tables_as_json(const std::vector<table_summary>& tables) {
  json members = json::object();
  for (const table_summary& each : tables) {
    members.add(each.name, json::object()
                               .add("insert", each.changes[0])
                               .add("update", each.changes[1])
                               .add("delete", each.changes[2])
                               .add("select_for_update", each.changes[3])
                               .add("ddl", each.ddl)
                               .add("rolled_back", each.rolled_back)
                               .add("open", each.open)
                               .add("rejected", each.rejected));
  }
  return members;
}

json activity_as_json(const activity_summary& activity) {
  json rows = json::array();
  for (const std::uint64_t count : activity.rows) rows.push(count);
  json members = json::object();
  if (activity.is_by_time) {
    members.add("from_time", wall_time_text(activity.start_time)).add("step_seconds", activity.width);
  } else {
    members.add("from_scn", activity.start_scn).add("step_scns", activity.width);
  }
  return members.add("rows", std::move(rows));
}

json dangers_as_json(const std::vector<danger>& dangers) {
  constexpr const char* severities[] = {"stops", "risk", "note"};
  json items = json::array();
  for (const danger& each : dangers) {
    json members = json::object();
    members.add("kind", each.kind).add("severity", severities[static_cast<std::size_t>(each.level)]);
    members.add("summary", each.summary);
    if (each.count > 0) members.add("count", each.count);
    json examples = json::array();
    for (const std::string& example : each.examples) examples.push(printable(example));
    items.push(members.add("examples", std::move(examples)).add("cure", printable(each.cure)));
  }
  return items;
}

}  // namespace

std::string inspection_as_json(const inspection& found, const file_names& files) {
  const counts& totals = found.run.totals;
  json report = json::object();
  report.add("complete", flag_as_json(!found.run.failure && !found.run.is_interrupted));
  report.add("bytes", totals[counter::input_bytes]);
  if (const auto& scns = found.scns)
    report.add("scn", json::object().add("from", scns->least).add("to", scns->most));
  if (const auto& times = found.times)
    report.add(
        "time",
        json::object().add("from", wall_time_text(times->least)).add("to", wall_time_text(times->most)));
  report.add("rows", ledger_as_json(totals));
  report.add("transactions", json::object()
                                 .add("committed", totals[counter::transactions_committed])
                                 .add("rolled_back", totals[counter::transactions_rolled_back])
                                 .add("open", found.open_transactions));
  report.add("tables", tables_as_json(found.tables));
  if (!found.activity.rows.empty()) report.add("activity", activity_as_json(found.activity));
  report.add("largest", transactions_as_json(files, found.largest));
  report.add("longest", transactions_as_json(files, found.longest));
  report.add("oldest_open", transactions_as_json(files, found.oldest_open));
  return report.add("dangers", dangers_as_json(found.dangers)).line();
}

}  // namespace redoflow::cli
