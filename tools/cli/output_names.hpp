// Refuses an output whose name promises something other than what would be written to it.
#pragma once

#include <string>
#include <string_view>

namespace redoflow::cli {

enum class content {
  records,  // As -o of replay, which has other kinds of output to offer.
  json,
  csv,
  sql,
  svg,
  sqlite,
  folder,
  other,  // Only in the table of endings: no command writes it.
};

// What the name's ending promises, under any .gz or .zst. JSON and JSON Lines both give `json`.
bool promises(std::string_view name, content kind);

// An empty name, "-", and a name with ./ before it always pass. Throws usage_error.
void check_output_name(std::string_view option, const std::string& name, content written);

// The part of that which refuses a name such as s3://bucket or duckdb:x.
void check_is_no_address(std::string_view option, const std::string& name);

}  // namespace redoflow::cli
