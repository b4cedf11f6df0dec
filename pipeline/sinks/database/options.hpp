// How a replica is kept.
#pragma once

#include <chrono>
#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include "pipeline/base/log.hpp"
#include "pipeline/base/stop_signal.hpp"
#include "pipeline/model/selection.hpp"

namespace redoflow::database {

struct given_key {
  std::string table;  // SCHEMA.TABLE
  std::vector<std::string> columns;
};

struct replica_options {
  std::vector<given_key> keys;
  std::shared_ptr<const selection> wanted;  // The run's. Never null.
  bool journal_only = false;
  std::chrono::milliseconds merge_interval{0};
  bool stop_on_breaking_change = false;
  std::chrono::milliseconds retry_for = std::chrono::minutes(5);

  std::size_t delivery_bytes = 16 << 20;  // Of rows. One delivery is gathered while another is written.
  std::string spool_folder;
  const stop_signal* interrupt = nullptr;  // Ends the retries.
  logger log;
};

// One table's rows are written and merged in steps of about this size, since a merge needs thrice as much.
inline std::size_t step_bytes(const replica_options& options) { return options.delivery_bytes / 4; }

// For the `number`th of a series that has one for each table, and must not flood a terminal.
inline void warn_within_reason(const replica_options& options, std::size_t number, const std::string& text) {
  constexpr std::size_t shown_max = 20;
  if (number < shown_max) options.log.warn(text);
  if (number == shown_max) options.log.warn(text + " Further warnings are only in redoflow_trace.");
}

}  // namespace redoflow::database
