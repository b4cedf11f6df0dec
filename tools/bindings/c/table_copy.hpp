// A table as the C interface shows it. The parser's own may move or be forgotten in the middle of a batch.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "redoflow/record.hpp"
#include "redoflow/redoflow.h"

namespace redoflow::c {

class table_copy {
 public:
  table_copy(const relation& source, std::uint64_t serial);
  table_copy(const table_copy&) = delete;
  table_copy& operator=(const table_copy&) = delete;

  bool is_copy_of(const relation& other) const { return other.serial == source_serial_; }
  // A relation gains columns only at its end, so the batch's earlier changes stay right.
  void add_new_columns(const relation& source, std::uint64_t serial);
  const redoflow_table& shown() const { return shown_; }

 private:
  struct column_copy {
    column source;
    redoflow_column shown;
  };

  const table_name name_;
  const std::uint64_t source_serial_;
  std::vector<std::unique_ptr<column_copy>> columns_;
  std::vector<const redoflow_column*> shown_columns_;
  redoflow_table shown_;
};

}  // namespace redoflow::c
