// Reads a table as of an SCN.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "pipeline/sources/oracle/logminer/catalog.hpp"
#include "pipeline/sources/oracle/logminer/position.hpp"
#include "pipeline/sources/oracle/logminer/snapshot_rows.hpp"

namespace redoflow::capture {

// Every call throws oracle_error.
class snapshot_query {
 public:
  // In the order of their ROWIDs, from after the table's last one.
  snapshot_query(session& from, const source_table& described, const joining_table& table,
                 const selection& wanted, std::size_t fetch_rows, snapshot_layouts& layouts);

  bool next() { return rows_.next(); }
  std::string_view row_id() const { return rows_[0]; }
  // Gives the size of the row's insert, with each double quote counted twice.
  std::size_t write_payload(std::string& payload) const;

 private:
  struct plan {
    snapshot_layout layout;
    statement query;
    column_widths widths;

    void add(const column& described, std::size_t length);
  };

  static plan plan_for(const source_table& described, const joining_table& table, const selection& wanted);

  plan plan_;
  std::size_t layout_number_;
  session::row_reader rows_;
};

}  // namespace redoflow::capture
