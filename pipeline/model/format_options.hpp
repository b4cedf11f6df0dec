#pragma once

#include <string>

namespace redoflow {

struct selection_options;

enum class output_format { json, raw, sdc, debezium };
inline constexpr const char* format_names[] = {"json", "raw", "sdc", "debezium"};

// What to do with a change that has an unavailable column.
enum class unavailable_policy { mark, text, error, discard };

struct format_options {
  output_format format = output_format::json;
  unavailable_policy unavailable = unavailable_policy::mark;
  bool decimals_as_strings = false;
  bool decimals_as_numbers = false;  // Asked for, which not every format can grant.
  bool attributes = false;
  bool include_sql = false;
  bool events = true;  // `schema` and `ddl` lines.
  bool transaction_markers = false;
  // For sdc.
  bool include_nulls = false;
  bool timestamps_as_strings = false;
  // For debezium.
  bool connect_schemas = false;
  bool include_keys = false;
  bool include_truncates = false;
  std::string source_name;  // Empty: "redoflow".
};

// Throws usage_error for an option that the format cannot follow.
void check_format_options(const format_options& options, const selection_options& selecting);

}  // namespace redoflow
