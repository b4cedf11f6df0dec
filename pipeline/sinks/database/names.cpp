#include "pipeline/sinks/database/names.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "grammar/scan/characters.hpp"

namespace redoflow::database {
namespace {

using scan::equal_any_case;

constexpr std::string_view system_columns[] = {"tableoid", "xmin", "cmin", "xmax", "cmax", "ctid"};

template <typename Test>
std::string free_name(std::string_view stem, std::string_view suffix, std::size_t bytes_max, Test is_taken) {
  std::string name = fmt::format("{}{}", stem, suffix);
  for (int number = 1; name.empty() || name.size() > bytes_max || is_taken(name); ++number) {
    const std::string end = fmt::format("~{}{}", number, suffix);
    std::size_t size = std::min(stem.size(), bytes_max - end.size());
    while (size < stem.size() && (stem[size] & 0xC0) == 0x80) --size;  // Not inside a character.
    name = fmt::format("{}{}", stem.substr(0, size), end);
  }
  return name;
}

}  // namespace

std::string free_table_name(const tables_by_id& tables, std::string stem, std::string_view suffix,
                            std::size_t bytes_max, std::string_view given_up) {
  for (const std::string_view reserved : {"sqlite_", "redoflow_", "pg_"}) {
    if (equal_any_case(std::string_view(stem).substr(0, reserved.size()), reserved)) stem.insert(0, "_");
  }
  return free_name(stem, suffix, bytes_max, [&](std::string_view name) {
    if (equal_any_case(name, given_up)) return false;
    return std::any_of(tables.begin(), tables.end(), [&](const auto& each) {
      return equal_any_case(each.second->name, name) || equal_any_case(each.second->journal_name, name);
    });
  });
}

std::string free_column_name(const replica_table& table, std::string_view stem, std::string_view suffix,
                             std::size_t bytes_max) {
  return free_name(stem, suffix, bytes_max, [&](std::string_view name) {
    return std::count(std::begin(system_columns), std::end(system_columns), name) != 0 ||
           std::any_of(std::begin(journal::own_columns), std::end(journal::own_columns),
                       [&](const journal::own_column& each) { return equal_any_case(each.name, name); }) ||
           std::any_of(table.columns.begin(), table.columns.end(), [&](const replica_column& each) {
             return equal_any_case(each.name, name) || equal_any_case(each.old_key_name, name);
           });
  });
}

}  // namespace redoflow::database
