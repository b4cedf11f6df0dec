// Hands each step's rows to the engine, and tries a step again when it fails.

#include "pipeline/sources/oracle/logminer/logminer_source.hpp"

#include <fmt/format.h>

#include <chrono>
#include <stdexcept>
#include <utility>

#include "pipeline/base/retry.hpp"
#include "pipeline/sources/oracle/logminer/session.hpp"
#include "pipeline/sources/oracle/logminer/steps.hpp"
#include "pipeline/sources/oracle/redo/redo_sequencer.hpp"

namespace redoflow::capture {
namespace {

constexpr retry_policy mining_retries = {.longest_wait = std::chrono::seconds(30)};

// The reader lays the rows out itself, so the splitter only finds where each one starts.
struct live_block final : redo_block {
  void drop_input() override {
    row_bytes.clear();
    error.reset();
  }
};

class live_splitter final : public splitter {
  void split(block& any) override {
    auto& work = static_cast<live_block&>(any);
    work.row_offsets.clear();
    work.joined_row.clear();
    work.lines = 0;
    work.spent[counter::input_bytes] = work.row_bytes.size();
    for (std::size_t at = 0; at < work.row_bytes.size(); at += work.row_at(at).size_bytes()) {
      work.row_offsets.push_back(at);
      work.lines += work.row_at(at).pieces;
    }
  }
};

class logminer_reader final : public reader {
 public:
  logminer_reader(const settings& chosen, const run_options& options, const job& asked,
                  const source_start& start, snapshot_layouts& layouts)
      : chosen_(chosen),
        asked_(asked),
        stop_(start.stop),
        rows_(options),
        steps_(
            chosen, options, start.saved != nullptr ? start.saved->token : "",
            [&asked](const std::string& text) { asked.log.warn(text); }, stop_, layouts, *asked.rereads) {}

  std::vector<std::string> input_names() const override { return {"LogMiner"}; }

  void next(block& any) override {
    auto& work = static_cast<live_block&>(any);
    if (rows_.empty() && !failure_) take_step();
    work.error = rows_.take(work.row_bytes);
    work.starts = step_.starts;
    work.updates = std::move(step_.updates);
    // A step that brings definitions has no rows, so its one block has the position too.
    if (work.updates && !work.updates->definitions.empty() && !chosen_.copies_folder.empty())
      copy_definitions(work.updates->definitions, position::from_bytes(step_.position).next_scn,
                       chosen_.copies_folder);
    work.is_midway = !rows_.empty();
    if (work.is_midway) return;
    // A failure allows no checkpoint, so a pause comes first.
    if (failure_ && std::exchange(has_paused_to_fail_, true)) work.error = input_error(*failure_);
    if (!work.error) work.resume_token = std::move(step_.position);
    work.pauses = step_.flushes;
    work.ends_input = step_.ends || work.error;
  }

 private:
  // Takes steps until one gives something to hand on.
  void take_step() {
    do {
      stop_.wait_for_input(-1, step_.rests ? static_cast<int>(chosen_.poll_interval.count()) : 0);
      try {
        step_ = steps_.take(rows_, shown_);
        retry_ = backoff(mining_retries, &stop_);
        tries_ = 0;
      } catch (const oracle_error& error) {
        recover(remedy_for(error), explain(error));
      } catch (const missing_log& error) {
        recover(error.is_deleted ? remedy::none : remedy::retry,
                fmt::format("{}. Nothing is skipped. Cure: restore it with RMAN, or take the tables anew "
                            "with --resnapshot.",
                            error.what()));
      } catch (const std::runtime_error& error) {
        recover(remedy::none, error.what());
      }
      asked_.report(shown_);
    } while (step_.position.empty() && !step_.ends && !failure_);
  }

  // Prepares another try, on a new connection since nothing is known about the old one's state.
  void recover(remedy action, const std::string& text) {
    constexpr int tries_max = 8;
    rows_.clear();
    steps_.disconnect();
    step_ = {};
    const bool is_new_error = std::exchange(shown_.last_error, text) != text || !retry_.has_waited();
    shown_.last_error_at = std::chrono::system_clock::now();
    if (action == remedy::none || (action != remedy::wait && ++tries_ == tries_max)) {
      failure_ = text;
      step_.flushes = true;
      return;
    }
    if (action == remedy::smaller_window) steps_.mine_less();
    if (is_new_error) asked_.log.warn("LogMiner: trying again after: " + text);
    shown_.now = live_phase::retrying;
    ++shown_.retries;
    asked_.report(shown_);
    retry_.wait();
  }

  const settings& chosen_;
  const job& asked_;
  const stop_signal& stop_;
  row_spool rows_;
  capture_steps steps_;
  step_result step_;
  live_progress shown_;
  backoff retry_{mining_retries, &stop_};
  int tries_ = 0;  // Failures in a row, not counting outages.
  std::optional<std::string> failure_;
  bool has_paused_to_fail_ = false;
};

class logminer_source final : public redo_source {
 public:
  logminer_source(settings chosen, const source_context& context)
      : chosen_(std::move(chosen)), asked_(context.asked), options_(asked_.options) {
    server database(chosen_.as, chosen_.pdb, &context.interrupt);
    options_.parsing.db_time_zone = database.time_zone();
    options_.parsing.db_charset = database.nls_parameter("NLS_CHARACTERSET");
    options_.parsing.db_national_charset = database.nls_parameter("NLS_NCHAR_CHARACTERSET");
    const parser checked(options_.parsing);
  }

  source_traits traits() const override {
    return {ordering::interleaved,
            true,
            true,
            options_.parsing.db_time_zone,
            options_.parsing.limits.lob_bytes,
            true,
            options_.parsing.db_charset};
  }
  std::unique_ptr<reader> open(const source_start& start) override {
    if (!chosen_.copies_folder.empty()) copy_database_settings(options_.parsing, chosen_.copies_folder);
    return std::make_unique<logminer_reader>(chosen_, options_, asked_, start, layouts_);
  }
  std::unique_ptr<block> make_block() const override { return std::make_unique<live_block>(); }
  std::unique_ptr<splitter> make_splitter(const selection& /*wanted*/) const override {
    return std::make_unique<live_splitter>();
  }
  std::unique_ptr<decoder> make_decoder(const selection& wanted) const override {
    return std::make_unique<live_decoder>(options_, wanted, layouts_);
  }
  std::unique_ptr<sequencer> make_sequencer(const source_start& start, const selection& wanted,
                                            std::vector<std::string>& names,
                                            stage_report& report) const override {
    return std::make_unique<redo_sequencer>(start, wanted, options_.parsing.limits.statement_bytes, names,
                                            report);
  }

 private:
  const settings chosen_;
  const job& asked_;
  run_options options_;  // With what the database has said of itself.
  snapshot_layouts layouts_;
};

}  // namespace

std::unique_ptr<source> open_logminer(settings chosen, const source_context& context) {
  try {
    return std::make_unique<logminer_source>(std::move(chosen), context);
  } catch (const oracle_error& error) {
    throw run_failure(explain(error));
  } catch (const std::invalid_argument& error) {
    throw usage_error(error.what());
  }
}

}  // namespace redoflow::capture
