#include "pipeline/sinks/database/replica_table.hpp"

#include <fmt/format.h>

namespace redoflow::database {

std::string journal::column_list(const replica_table& table) {
  std::vector<std::string> names;
  for (const own_column& each : own_columns) names.emplace_back(each.name);
  for (const replica_column& each : table.columns) names.push_back(quote_name(each.name));
  for (const std::size_t index : table.key) names.push_back(quote_name(table.columns[index].old_key_name));
  return fmt::to_string(fmt::join(names, ", "));
}

std::string quote_name(std::string_view name) {
  std::string text = "\"";
  for (const char c : name) text.append(c == '"' ? 2 : 1, c);
  return text + '"';
}

std::optional<std::size_t> find_column(const replica_table& table, std::string_view source_name) {
  for (std::size_t i = 0; i < table.columns.size(); ++i) {
    if (!table.columns[i].is_dropped && table.columns[i].source_name == source_name) return i;
  }
  return std::nullopt;
}

}  // namespace redoflow::database
