// Hands each step's rows to the pipeline, and tries a step again when it fails.
#include "pipeline/sources/oracle/logminer/logminer_source.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "pipeline/sources/oracle/logminer/oracle_errors.hpp"
#include "pipeline/sources/oracle/logminer/steps.hpp"

namespace redoflow::capture {
namespace {
using std::chrono::milliseconds;

class logminer_source : public block_source {
 public:
  logminer_source(const settings& chosen, const run_options& options, const std::string& stored_position,
                  source_listeners listeners, const stop_signal& stop)
      : chosen_(chosen),
        listeners_(std::move(listeners)),
        stop_(stop),
        rows_(options),
        steps_(chosen, options, stored_position, listeners_.warn, stop) {}

  void next(block& work) override {
    if (rows_.empty() && !failure_) take_step();
    rows_.take(work.text);
    work.floors = step_.floors;
    work.news = std::move(step_.news);
    work.is_midway = !rows_.empty();
    if (work.is_midway) return;
    // A failure allows no checkpoint, so a pause comes first.
    if (failure_ && std::exchange(has_paused_to_fail_, true)) work.text.failure = input_error(*failure_);
    work.source_position = std::move(step_.position);
    work.pauses = step_.flushes;
    work.ends_input = step_.ends || work.text.failure;
  }

 private:
  // Until one gives something to hand on.
  void take_step() {
    do {
      if (step_.rests) rest(chosen_.poll_interval);
      try {
        step_ = steps_.take(rows_, shown_);
        failures_ = tries_ = 0;
      } catch (const oracle_error& error) {
        recover(remedy_for(error), explain(error));
      } catch (const missing_log& error) {
        recover(
            error.is_deleted ? remedy::none : remedy::retry,
            fmt::format("{}. Nothing is skipped. Cure: restore it with RMAN, or take the tables anew with "
                        "--resnapshot.",
                        error.what()));
      } catch (const std::runtime_error& error) {
        recover(remedy::none, error.what());
      }
      listeners_.report(shown_);
    } while (step_.position.empty() && !step_.ends && !failure_);
  }

  // With a new connection, since nothing is known about the old one's state.
  void recover(remedy action, const std::string& text) {
    constexpr int tries_max = 8;
    constexpr milliseconds longest_wait = std::chrono::seconds(30);
    rows_.clear();
    steps_.disconnect();
    step_ = {};
    const bool is_news = std::exchange(shown_.last_error, text) != text || failures_ == 0;
    shown_.last_error_at = std::chrono::system_clock::now();
    if (action == remedy::none || (action != remedy::wait && ++tries_ == tries_max)) {
      failure_ = text;
      step_.flushes = true;
      return;
    }
    if (action == remedy::smaller_window) steps_.mine_less();
    if (is_news) listeners_.warn("LogMiner: trying again after: " + text);
    shown_.now = phase::retrying;
    ++shown_.retries;
    listeners_.report(shown_);
    rest(std::min(longest_wait, milliseconds(100 << std::min(failures_++, 10))));
  }

  void rest(milliseconds time) const { stop_.wait_for_input(-1, static_cast<int>(time.count())); }

  const settings& chosen_;
  source_listeners listeners_;
  const stop_signal& stop_;
  row_spool rows_;
  capture_steps steps_;
  step_result step_;
  progress shown_;
  int failures_ = 0;  // In a row.
  int tries_ = 0;     // Those of them that were no outage.
  std::optional<std::string> failure_;
  bool has_paused_to_fail_ = false;
};

}  // namespace

std::unique_ptr<block_source> open_logminer(const settings& chosen, const run_options& options,
                                            const std::string& stored_position, source_listeners listeners,
                                            const stop_signal& stop) {
  return std::make_unique<logminer_source>(chosen, options, stored_position, std::move(listeners), stop);
}

}  // namespace redoflow::capture
