// One source table as the replica has it: a journal, and a table of current rows if it has a key.
#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "pipeline/sinks/database/column_form.hpp"

namespace redoflow::database {

struct replica_column {
  std::string source_name;
  std::string name;
  // Once the column has been in the key: the journal's column for its value before a change.
  std::string old_key_name;
  column_form form;
  bool is_dropped = false;  // Then only the journal has it.

  bool operator==(const replica_column&) const = default;
};

struct replica_table {
  std::int64_t id = 0;
  table_name source;
  std::string name;
  std::string journal_name;
  std::vector<replica_column> columns;  // None ever leaves, so a column's index is its identity.
  std::vector<std::size_t> key;
  std::string given_key;         // What --key said, if the key is from there.
  std::int64_t drop_number = 0;  // 0 while it exists. A later drop has a higher one.

  bool operator==(const replica_table&) const = default;
};

// A change that the replica cannot take. Gives cause and cure; whoever catches it knows the place.
struct refusal : std::runtime_error {
  using std::runtime_error::runtime_error;
};

using shared_table = std::shared_ptr<const replica_table>;

inline std::string quote_name(std::string_view name) {
  std::string text = "\"";
  for (const char c : name) text.append(c == '"' ? 2 : 1, c);
  return text + '"';
}

// A row of a journal is these cells, then one for each column, then the old value of each column of the key.
namespace journal {

enum place : std::size_t { change, commit_scn, xid, seq, scn, op, time, user, row_id, logged, values };

struct own_column {
  std::string_view name;
  storage kind;
};
inline constexpr own_column own_columns[values] = {
    {"_change", storage::integer}, {"_commit_scn", storage::integer}, {"_xid", storage::text},
    {"_seq", storage::integer},    {"_scn", storage::integer},        {"_op", storage::text},
    {"_time", storage::date},      {"_user", storage::text},          {"_row_id", storage::text},
    {"_logged", storage::text}};

// `logged` has one of these for each column.
enum logged_as : char { set = 's', seen = 'w', unavailable = 'u', absent = '.' };

inline std::size_t width(const replica_table& table) {
  return values + table.columns.size() + table.key.size();
}

// Quoted, and joined by commas.
inline std::string column_list(const replica_table& table) {
  std::vector<std::string> names;
  for (const own_column& each : own_columns) names.emplace_back(each.name);
  for (const replica_column& each : table.columns) names.push_back(quote_name(each.name));
  for (const std::size_t index : table.key) names.push_back(quote_name(table.columns[index].old_key_name));
  return fmt::to_string(fmt::join(names, ", "));
}

}  // namespace journal

// Among those that are not dropped.
inline std::optional<std::size_t> find_column(const replica_table& table, std::string_view source_name) {
  for (std::size_t i = 0; i < table.columns.size(); ++i) {
    if (!table.columns[i].is_dropped && table.columns[i].source_name == source_name) return i;
  }
  return std::nullopt;
}

}  // namespace redoflow::database
