// Makes a table's definition from rows of ALL_TAB_COLS, whether a file or the database gives them.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "pipeline/sources/oracle/redo/layout.hpp"
#include "redoflow/dictionary.hpp"

namespace redoflow {

enum class dictionary_column {
  column_name,
  owner,
  table_name,
  data_type,
  precision,
  scale,
  nullable,
  column_id,
  segment_column_id,
  is_virtual,
  object_id,
  key_position,
  key_name,
  length,
  pdb,
  ddl,
  unique_name,
  unique_position,
};
inline constexpr std::string_view dictionary_column_names[] = {
    "COLUMN_NAME", "OWNER",       "TABLE_NAME",        "DATA_TYPE",      "DATA_PRECISION", "DATA_SCALE",
    "NULLABLE",    "COLUMN_ID",   "SEGMENT_COLUMN_ID", "VIRTUAL_COLUMN", "OBJECT_ID",      "KEY_POSITION",
    "KEY_NAME",    "DATA_LENGTH", "CON_NAME",          ddl_heading,      "UNIQUE_NAME",    "UNIQUE_POSITION",
};
inline constexpr vocabulary dictionary_columns = {dictionary_column_names,
                                                  1 | 1 << static_cast<int>(dictionary_column::ddl),
                                                  "export ALL_TAB_COLS as `redoflow sql dictionary` shows"};

// All here throw input_error.
std::string required_text(const cells& row, dictionary_column which);
void refuse_cut_type(const column& described, std::uint64_t line);

// The rows may come in any order.
class exported_table {
 public:
  void add(const cells& row);
  void add_unique_column(std::string_view key_name, std::int64_t position, std::string_view column);
  table finish(table_name name);

 private:
  struct exported_column {
    column described;
    std::optional<std::int64_t> id;
    std::optional<std::int64_t> key_position;
  };

  std::vector<exported_column> columns_;
  std::unordered_map<std::string, std::size_t> index_by_name_;
  std::vector<std::uint64_t> object_ids_;
  std::string key_name_;
  std::map<std::string, std::map<std::int64_t, std::string>> unique_keys_;
};

}  // namespace redoflow
