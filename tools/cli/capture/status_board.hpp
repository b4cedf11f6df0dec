// How a capture is doing, kept in a small file of its state folder for `redoflow status`.
//
// The file has a lock of its own, which shows that its writer lives. Readers only ask about that lock, and a
// writer that cannot get it, or cannot write, goes on without.
#pragma once

#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

#include "pipeline/engine/checkpoint/checkpoint.hpp"
#include "pipeline/model/connector.hpp"

namespace redoflow::cli {

inline constexpr std::string_view phase_names[] = {"starting", "snapshot", "catching_up", "streaming",
                                                   "retrying"};

// Times are milliseconds since 1970, and 0 is unknown.
struct capture_status {
  std::string state = "running";  // Or "stopped", "failed" or "died".
  std::string phase = "starting";
  std::uint64_t updated_at = 0;
  std::uint64_t current_as_of = 0;
  std::uint64_t mined_scn = 0;
  std::uint64_t flushed_scn = 0;
  std::uint64_t open_transactions = 0;
  std::uint64_t spilled_transactions = 0;
  std::string snapshot_table;
  std::uint64_t snapshot_tables_left = 0;
  std::uint64_t snapshot_rows = 0;
  std::uint64_t retries = 0;
  std::string last_error;
  std::uint64_t last_error_at = 0;
};

// Nothing when the folder has none that can be read.
std::optional<capture_status> read_status(const std::string& folder);

// Those that are known. Throws run_failure.
std::vector<figure> figures_of(const std::optional<capture_status>& status,
                               const std::optional<checkpoint>& saved);

// Any thread may call it. It says "stopped" at its end, unless it has heard of a failure.
class status_board {
 public:
  explicit status_board(std::string folder);  // Empty: there is no state.
  status_board(const status_board&) = delete;
  status_board& operator=(const status_board&) = delete;
  ~status_board();

  void note(const live_progress& now);
  void note(const counts& totals);
  void fail(const std::string& error);  // The first counts.

  const std::string& folder() const { return folder_; }
  capture_status status() const;
  counts totals() const;

 private:
  void publish(capture_status shown);
  void keep_publishing();

  std::string folder_;
  int lock_ = -1;
  mutable std::mutex mutex_;
  std::condition_variable changed_;
  capture_status status_;
  counts totals_;
  bool has_news_ = false;
  bool is_closing_ = false;
  std::thread publisher_;
};

}  // namespace redoflow::cli
