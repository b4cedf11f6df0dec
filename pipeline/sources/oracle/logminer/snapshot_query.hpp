// Reads a table as of an SCN, and spells each row as the insert that LogMiner would give for it. So the same
// parser types a snapshot's values and the stream's.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "pipeline/sources/oracle/logminer/catalog.hpp"
#include "pipeline/sources/oracle/logminer/position.hpp"

namespace redoflow::capture {

// Every call throws oracle_error.
class snapshot_query {
 public:
  // In the order of their ROWIDs, from after the table's last one.
  snapshot_query(session& from, const source_table& described, const joining_table& table,
                 const selection& wanted, std::size_t fetch_rows);

  bool next() { return rows_.next(); }
  std::string_view row_id() const { return rows_[0]; }
  void write_insert(std::string& sql) const;

 private:
  // How a value's text becomes a literal.
  struct spelling {
    std::string before;
    std::string_view after;
    std::string_view when_empty = "NULL";
    bool has_null_flag = false;  // The next column of the query is empty for NULL.
  };

  struct plan {
    std::string insert_start;
    std::vector<spelling> values;
    statement query;
    column_widths widths;

    void add(const column& described, std::size_t length);
  };

  static plan plan_for(const source_table& described, const joining_table& table, const selection& wanted);

  plan plan_;
  session::row_reader rows_;
};

}  // namespace redoflow::capture
