// The committed changes of one row, and the DDL of its table, in commit order.
//
// This is a replay of the row's table that goes on past bad rows and gaps. A change that does not log the
// named columns belongs to the row when it has the ROWID that an earlier change showed the row to have.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "pipeline/formats/record_format.hpp"
#include "redoflow/record.hpp"
#include "tools/investigate/list_sink.hpp"

namespace redoflow {

// Names a table's row by some of its columns: SCHEMA.TABLE:COLUMN=VALUE[,COLUMN=VALUE...]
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

struct row_history {
  run_result run;
  std::uint64_t changes = 0;  // How many were written.
  bool has_more = false;
  std::uint64_t untied = 0;  // Changes of the table that nothing ties to this row or to another.
};

using format_maker = std::function<std::unique_ptr<record_format>(const selection&)>;

// Writes at most `changes_max`. Throws usage_error.
row_history trace_row(run_options options, const run_watcher& watcher, const row_query& query,
                      std::uint64_t changes_max, const format_maker& make_shown, byte_output& out);

}  // namespace redoflow
