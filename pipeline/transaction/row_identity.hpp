// What a statement's text says about which table row it concerns. Undo needs that where ROW_IDs are
// placeholders.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "grammar/dml_reader.hpp"
#include "pipeline/row.hpp"

namespace redoflow {

// The statement in a row that opens a large value. `room` holds it when it had to be unquoted.
std::string_view opening_statement(row_kind kind, std::string_view sql, std::string& room);

// Knows nothing when the text cannot be read, and then agrees with every other.
class row_identity {
 public:
  row_identity() = default;
  // Parses the row, so this is for the rare undo of a large value only.
  explicit row_identity(const row& source);

  bool agrees_with(const row_identity& other) const;
  // For a row that opens a large value.
  const std::string& written_column() const { return written_column_; }

 private:
  std::multimap<std::string, std::string> values_;  // By column, as spelled: the old one and the new.
  std::string written_column_;
};

}  // namespace redoflow
