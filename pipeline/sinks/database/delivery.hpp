// What one transaction of the database is to do. It holds whole source transactions only, and all of them,
// so it can be tried again.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "pipeline/base/file_system.hpp"
#include "pipeline/sinks/database/records.hpp"

namespace redoflow::database {

struct step {
  enum class action { reshape, journal, record_transactions, trace, trace_warning };

  action what;
  shared_table table;  // For `reshape`, its new shape.
  std::string bytes;   // Rows, or a message.
  // Where the rows are in the spool instead.
  std::uint64_t spooled_at = 0;
  std::size_t spooled_size = 0;

  bool has_rows() const { return what == action::journal || what == action::record_transactions; }
};

struct delivery {
  std::vector<step> steps;
  std::unique_ptr<stored_file> spool;
  std::optional<replica_position> position;
  std::string status;  // Empty: as it was.
  std::string error;
  bool must_merge = false;  // Whatever the interval.
};

}  // namespace redoflow::database
