// The rows of a table's export as names and texts, whatever its syntax.
#pragma once

#include <cstdint>
#include <functional>
#include <istream>
#include <string>
#include <vector>

namespace redoflow::exports {

struct export_cell {
  std::string name;
  std::string text;      // Empty for NULL.
  bool is_bare = false;  // In CSV, it had no quotes, so it may be a tool's word for NULL.
};

struct export_row {
  std::vector<export_cell> cells;
  std::uint64_t line = 0;         // Where it starts.
  bool has_quoted_texts = false;  // The tool puts every text in quotes, so a bare word is none.
};

using row_taker = std::function<void(const export_row&)>;

// Both throw input_error. `is_column` finds the header, below any banner.
void read_csv_export(std::istream& in, const std::function<bool(const std::string&)>& is_column,
                     const row_taker& take);
// JSON Lines, an array, or a document that has the rows under "items".
void read_json_export(std::istream& in, const std::function<std::uint64_t()>& line, const row_taker& take);

}  // namespace redoflow::exports
