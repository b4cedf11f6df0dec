// What a capture does next: begin, read some of a snapshot, let a table join, or mine a window.
//
// A step either throws and leaves the position as it was, or spools rows and moves the position past them.
#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <string>

#include "pipeline/model/connector.hpp"
#include "pipeline/sources/oracle/logminer/miner.hpp"
#include "pipeline/sources/oracle/logminer/snapshot_reader.hpp"
#include "pipeline/sources/oracle/logminer/start.hpp"

namespace redoflow::capture {

// What goes with a step's rows.
struct step_result {
  std::string position;  // Empty when nothing has happened.
  std::shared_ptr<const start_positions> starts;
  std::shared_ptr<const source_updates> updates;
  bool flushes = false;  // The output and a checkpoint follow at once.
  bool rests = false;    // There is nothing more to do for now.
  bool ends = false;
};

class capture_steps {
 public:
  // Throws run_failure.
  capture_steps(const settings& chosen, const run_options& options, const std::string& stored_position,
                warner warn, const stop_signal& stop, snapshot_layouts& layouts, snapshot_requests& requests);

  // Throws oracle_error, missing_log, std::runtime_error and stop_signal::stopped.
  step_result take(row_spool& out, live_progress& shown);

  // After a step that threw.
  void disconnect();
  void mine_less() { miner_.shrink(); }

 private:
  step_result begin();
  step_result read_snapshot(joining_table& table, row_spool& out, live_progress& shown);
  step_result put_off_snapshot(joining_table& table, const std::string& cause, bool is_near_ddl = false);
  step_result stream(row_spool& out, live_progress& shown);
  void plan_admission();
  void join_requested(const catalog_at_scn& now);
  void move_watermark();

  const settings& chosen_;
  const run_options& options_;
  const selection wanted_;
  capture_end end_;
  warner warn_;
  const stop_signal& stop_;
  snapshot_layouts& layouts_;
  snapshot_requests& requests_;
  snapshot_requests::names requested_;  // Their changes go on until their snapshots begin.

  std::optional<position> at_;
  bool has_begun_ = false;
  std::optional<server> server_;
  miner miner_;
  std::optional<snapshot_reader> snapshot_;
  std::map<std::string, int> snapshots_put_off_;
  // Both take effect once the redo has been mined up to them.
  std::optional<catalog_at_scn> admission_;
  std::optional<horizon> next_watermark_;
  std::chrono::steady_clock::time_point next_look_;
  std::chrono::steady_clock::time_point no_admission_before_;
  bool is_caught_up_ = false;
  bool has_warned_of_wait_ = false;
};

}  // namespace redoflow::capture
