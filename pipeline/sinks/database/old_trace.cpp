#include "pipeline/sinks/database/old_trace.hpp"

#include <re2/re2.h>

namespace redoflow::database {

std::map<std::string, traced_table> read_old_trace(connection& database, const dialect& sql) {
  static const RE2 of_table(R"((?s)table (.+?): (.*))");
  static const RE2 altered(R"(alter at SCN (\d+)\.)");
  static const RE2 dropped(R"((?s)column (.+) is dropped\.)");
  static const RE2 renamed(R"((?s)it is renamed to (.+)\.)");
  const std::string messages =
      database.select("SELECT message FROM redoflow_trace ORDER BY logged_at, " + sql.row_address(0).first);
  std::map<std::string, traced_table> tables;
  for (const cell message : cell_rows(1, messages).cells) {
    std::string name;
    std::string what;
    if (!RE2::FullMatch(message.text(), of_table, &name, &what)) continue;
    traced_table& table = tables[name];
    table.has_default = table.has_default || what.starts_with("a column is added with a default");
    table.has_lost_partition = table.has_lost_partition || what.starts_with("a partition's rows come or go");
    std::string other;
    if (std::int64_t scn = 0; RE2::FullMatch(what, altered, &scn)) {
      table.alter_scns.push_back(scn);
      for (auto& each : table.dropped_columns) each.second = each.second == 0 ? scn : each.second;
    } else if (RE2::FullMatch(what, dropped, &other)) {
      table.dropped_columns.emplace_back(other, 0);
    } else if (RE2::FullMatch(what, renamed, &other)) {
      tables[name.substr(0, name.find('.') + 1) + other] = table;
    }
  }
  return tables;
}

}  // namespace redoflow::database
