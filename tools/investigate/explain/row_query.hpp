// Names a table's row by some of its columns: SCHEMA.TABLE:COLUMN=VALUE[,COLUMN=VALUE...]
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "redoflow/record.hpp"

namespace redoflow {

// Any number of threads may ask at once.
class row_query {
 public:
  enum class answer : char { no, yes, not_logged };

  // A value may stand in single quotes, as in SQL. Bare, NULL is null. Throws usage_error.
  row_query(std::string_view text, bool is_case_sensitive);

  // Matches this table alone, as an argument of --table.
  const std::string& table_pattern() const { return table_pattern_; }

  // As the query spells it: SCHEMA.TABLE, or only TABLE.
  const std::string& table() const { return table_; }

  // `image` is one of the change's. The column ROWID stands for `row_id`.
  answer fits(const record& change, std::span<const field> image, std::string_view row_id) const;

 private:
  struct term {
    std::string column;
    std::optional<std::string> value;
    std::optional<std::string> number;  // The value's plain spelling, if it is a number.

    bool equals(const field& logged) const;
  };

  bool is_case_sensitive_;
  std::string table_;
  std::string table_pattern_;
  std::vector<term> terms_;
};

}  // namespace redoflow
