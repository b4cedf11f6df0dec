// How a replica is kept.
#pragma once

#include <chrono>
#include <cstddef>
#include <string>

#include "pipeline/base/stop_signal.hpp"
#include "pipeline/sinks/common/tables/table_options.hpp"

namespace redoflow::database {

struct replica_options : tabular::table_options {
  std::string reader_role;
  std::chrono::milliseconds retry_for = std::chrono::minutes(5);

  std::size_t delivery_bytes = 16 << 20;  // Of rows. One delivery is gathered while another is written.
  std::string spool_folder;
  const stop_signal* interrupt = nullptr;  // Ends the retries.
};

// One table's rows are written and merged in steps of about this size, since a merge needs thrice as much.
inline std::size_t step_bytes(const replica_options& options) { return options.delivery_bytes / 4; }

}  // namespace redoflow::database
