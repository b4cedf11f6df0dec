// Mines the redo, one window at a time. A window counts only when it has been read to its end from logs that
// are still what they were, so whatever goes wrong, it can be mined again with nothing lost and nothing
// twice.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "pipeline/sources/oracle/logminer/contents_query.hpp"
#include "pipeline/sources/oracle/logminer/position.hpp"
#include "pipeline/sources/oracle/logminer/redo_logs.hpp"
#include "pipeline/sources/oracle/logminer/row_spool.hpp"
#include "pipeline/sources/oracle/logminer/run_end.hpp"
#include "pipeline/sources/oracle/logminer/settings.hpp"
#include "pipeline/sources/oracle/logminer/window_rows.hpp"
#include "pipeline/sources/oracle/logminer/window_size.hpp"

namespace redoflow::capture {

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
                                   run_end& end, position& at, row_spool& out);

  void forget_session() { registered_.clear(); }
  void shrink() { size_.shrink(tried_scns_); }

 private:
  bool read(server& from, const contents_filter& filter, run_end& end, window_rows& rows);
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
