// How a live source is doing, for its operator.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>

namespace redoflow {

enum class live_phase { starting, snapshot, catching_up, streaming, retrying };

struct live_progress {
  using time_point = std::chrono::system_clock::time_point;

  live_phase now = live_phase::starting;
  std::uint64_t read_position = 0;
  std::uint64_t log_end = 0;  // How far the database's log reached when last asked.
  // What the database had on disk by this time of our clock has been read. The lag is the time since.
  std::optional<time_point> current_as_of;

  std::string snapshot_table;  // SCHEMA.TABLE, while one is read.
  std::uint64_t snapshot_tables_left = 0;
  std::uint64_t snapshot_rows = 0;

  std::uint64_t retries = 0;
  std::string last_error;
  std::optional<time_point> last_error_at;
};

}  // namespace redoflow
