// Mines the redo, one window (a range of SCNs) at a time. A window counts only when it has been read to its
// end and none of its logs was overwritten meanwhile. So after any failure it can be mined again, with
// nothing lost and nothing repeated.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <functional>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "pipeline/sources/oracle/logminer/logminer_source.hpp"
#include "pipeline/sources/oracle/logminer/position.hpp"
#include "pipeline/sources/oracle/logminer/redo_logs.hpp"
#include "pipeline/sources/oracle/logminer/row_spool.hpp"
#include "pipeline/sources/oracle/logminer/server.hpp"
#include "pipeline/sources/oracle/logminer/window_rows.hpp"

namespace redoflow::capture {

// The query of V$LOGMNR_CONTENTS, and its rows.
struct contents_filter {
  // Under COMMITTED_DATA_ONLY these are commit SCNs, and rows that have none pass too.
  std::uint64_t first_scn = 0;
  std::uint64_t last_scn = 0;
  std::vector<taken_record> furthest;     // Rows past these pass with an earlier SCN too.
  std::vector<std::uint64_t> object_ids;  // Sorted. Their rows pass under any name.
};

// Calls `take` for each row, which is valid during that call. Gives false as soon as `take` does. Throws
// oracle_error.
bool read_contents(server& from, const settings& chosen, const selection_options& wanted,
                   const contents_filter& filter, const std::function<bool(const fetched_row&)>& take);

// Where --to-scn and --to-time end a capture. Nothing past the end may be mined or read: the selection would
// drop those commits, and the next run would resume after them.
struct capture_end {
  std::uint64_t scn = std::numeric_limits<std::uint64_t>::max();  // The last that is wanted.
  std::string time;

  // True if `at_scn` lies past the end. `clock` is the server's time there, which turns --to-time into an
  // SCN.
  bool excludes(std::uint64_t at_scn, std::string_view clock) {
    if (!time.empty() && clock > time) scn = std::min(scn, at_scn - 1);
    return at_scn > scn;
  }
};

// How many SCNs to mine at once. SCNs say little about the amount of redo, and can leap with none at all.
class window_size {
 public:
  // The limit counts from a window's first row, so that a leap is crossed quickly.
  explicit window_size(std::optional<std::uint64_t> limit)
      : limit_(std::min(limit.value_or(most), most)), scns_(std::min<std::uint64_t>(limit_, 20'000)) {}

  std::uint64_t scns() const { return scns_; }

  void learn(std::uint64_t mined_scns, std::uint64_t bytes, std::chrono::steady_clock::duration taken) {
    constexpr std::uint64_t aimed_bytes = 64 << 20;
    // A window takes time to start, so time alone never makes the next one smaller.
    if (bytes > 2 * aimed_bytes) {
      scns_ = mined_scns / (bytes / aimed_bytes);
    } else if (bytes < aimed_bytes / 4 && mined_scns >= scns_ && taken < std::chrono::minutes(1)) {
      scns_ *= bytes == 0 ? 16 : 4;
    }
    scns_ = std::clamp<std::uint64_t>(scns_, 1, bytes == 0 ? most : limit_);
  }

  // True if the window reaches more than the limit past its first row. The next try is then cut to fit.
  bool cut_to_limit(std::uint64_t tried_scns, std::uint64_t scns_before_row) {
    if (tried_scns <= scns_before_row + limit_ + 1) return false;
    scns_ = scns_before_row + limit_;
    return true;
  }

  void shrink(std::uint64_t failed_scns) { scns_ = std::max<std::uint64_t>(failed_scns / 8, 1); }

 private:
  static constexpr std::uint64_t most = std::uint64_t{1} << 56;

  std::uint64_t limit_;
  std::uint64_t scns_;
};

struct mined_window {
  bool reaches_newest = false;
  std::string last_time;  // Of its rows, if it has any.
  std::vector<std::string> warnings;
  std::vector<table_name> newcomers;  // Renamed into the selection.
};

class miner {
 public:
  miner(const settings& chosen, const selection_options& wanted)
      : chosen_(chosen), wanted_(wanted), selected_(wanted), size_(chosen.window_scns) {}

  // Mines on from `at`, to `limit` and `end` at most. The flushed SCN must lie past `at`. Gives nothing when
  // the window has to be mined again. Throws oracle_error and missing_log. Only a result moves `at`.
  std::optional<mined_window> mine(server& from, const redo_threads& threads, std::uint64_t limit,
                                   capture_end& end, position& at, row_spool& out);

  void forget_session() { registered_.clear(); }
  void shrink() { size_.shrink(tried_scns_); }

 private:
  bool read(server& from, const contents_filter& filter, capture_end& end, window_rows& rows);
  void start(server& from, const std::vector<redo_log>& logs, std::uint64_t first_scn,
             std::uint64_t last_scn);
  void end_session(server& from);

  const settings& chosen_;
  const selection_options& wanted_;
  const selection selected_;
  window_size size_;
  std::uint64_t tried_scns_ = 0;
  std::vector<redo_log> registered_;
  std::chrono::steady_clock::time_point registered_at_;
};

}  // namespace redoflow::capture
