#include "pipeline/sources/oracle/logminer/steps.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <utility>

#include "pipeline/base/errors.hpp"
#include "pipeline/model/selection.hpp"
#include "pipeline/sources/oracle/logminer/session.hpp"

namespace redoflow::capture {
namespace {

constexpr std::uint64_t no_limit = std::numeric_limits<std::uint64_t>::max();

auto is_at(joining_table::stage wanted) {
  return [wanted](const joining_table& table) { return table.at == wanted; };
}

joining_table* table_being_read(position& at) {
  const auto found = std::find_if(at.joining.begin(), at.joining.end(), is_at(joining_table::stage::reading));
  return found != at.joining.end() ? &*found : nullptr;
}

// Reports the next step before it starts, since the first rows of a large table can take long.
void describe_next_step(position& at, live_progress& shown) {
  shown.read_position = at.next_scn;
  shown.snapshot_tables_left =
      std::count_if(at.joining.begin(), at.joining.end(), [](const joining_table& table) {
        return table.needs_rows && table.at != joining_table::stage::joined;
      });
  const joining_table* const reading = table_being_read(at);
  shown.snapshot_table = reading != nullptr ? dotted_name(reading->schema, reading->name) : "";
  if (reading != nullptr) {
    shown.now = live_phase::snapshot;
  } else if (shown.now == live_phase::snapshot || shown.now == live_phase::starting) {
    shown.now = live_phase::catching_up;
  }
}

}  // namespace

capture_steps::capture_steps(const settings& chosen, const run_options& options,
                             const std::string& stored_position, warner warn, const stop_signal& stop,
                             snapshot_layouts& layouts, snapshot_requests& requests)
    : chosen_(chosen),
      options_(options),
      wanted_(options.selecting),
      end_{options.selecting.to_scn.value_or(no_limit),
           read_time_option(options.selecting.to_time, "--to-time", true)},
      warn_(std::move(warn)),
      stop_(stop),
      layouts_(layouts),
      requests_(requests),
      miner_(chosen, options.selecting) {
  if (!stored_position.empty()) at_ = position::from_bytes(stored_position);
}

void capture_steps::disconnect() {
  snapshot_.reset();
  server_.reset();
  miner_.forget_session();
}

step_result capture_steps::take(row_spool& out, live_progress& shown) {
  if (!server_) {
    server_.emplace(chosen_.as, chosen_.pdb, &stop_);
    if (has_begun_) check_incarnation(*server_, *at_);
  }
  joining_table* const reading = has_begun_ ? table_being_read(*at_) : nullptr;
  step_result result = !has_begun_          ? begin()
                       : reading != nullptr ? read_snapshot(*reading, out, shown)
                                            : stream(out, shown);
  if (has_begun_) describe_next_step(*at_, shown);
  return result;
}

// The start is saved before any row, so that no crash can move it.
step_result capture_steps::begin() {
  const auto updates = std::make_shared<source_updates>();
  if (at_ && !chosen_.starts_anew) {
    resume(*server_, chosen_, options_.selecting, *at_);
  } else {
    const std::optional<catalog_at_scn> now = read_catalog_at_scn(*server_, options_.selecting);
    if (!now) return {.rests = true};
    position first = first_position(*server_, chosen_, options_, *now, at_, *updates, warn_);
    if (chosen_.uses_redo_dictionary)
      first.dictionary_scn = dictionary_scn(*server_, first.first_change_scn());
    at_ = std::move(first);
  }
  has_begun_ = true;
  return {.position = at_->to_bytes(), .updates = updates, .flushes = true};
}

step_result capture_steps::read_snapshot(joining_table& table, row_spool& out, live_progress& shown) {
  if (end_.excludes(table.scn, table.time)) {
    warn_(fmt::format("the snapshot is of SCN {}, which lies past the end, so it is left to the next run.",
                      table.scn));
    return {.ends = true};
  }
  try {
    if (!snapshot_) snapshot_.emplace(*server_, chosen_, wanted_, table, layouts_);
    shown.snapshot_rows += snapshot_->read_some(table, out);
  } catch (const table_changed& error) {
    return put_off_snapshot(table, error.what());
  } catch (const oracle_error& error) {
    if (remedy_for(error) != remedy::newer_snapshot) throw;
    out.clear();
    constexpr int definition_has_changed = 1466;
    return put_off_snapshot(table, explain(error), has_code(error, {definition_has_changed}));
  }
  const bool is_done = table.at == joining_table::stage::joined;
  if (is_done) {
    snapshot_.reset();
    // No redo past the snapshot has been mined, so it answers every request so far.
    requested_.merge(requests_.take());
    requested_.erase({table.schema, table.name});
  }
  return {.position = at_->to_bytes(), .flushes = is_done};
}

step_result capture_steps::put_off_snapshot(joining_table& table, const std::string& cause,
                                            bool is_near_ddl) {
  constexpr int tries_max = 4;
  const std::string name = dotted_name(table.schema, table.name);
  if (++snapshots_put_off_[name] == tries_max)
    throw run_failure(fmt::format("the snapshot of {} has failed {} times: {}", name, tries_max, cause));
  warn_(fmt::format("the snapshot of {} will begin again, at a later SCN: {}", name, cause));
  // Oracle compares an SCN with a table's last DDL by a clock that steps every three seconds.
  if (is_near_ddl) {
    no_admission_before_ =
        std::chrono::steady_clock::now() + std::chrono::seconds(2) * (snapshots_put_off_[name] - 1);
  }
  disconnect();
  table.at = joining_table::stage::waiting;
  table.needs_truncate = true;
  return {.position = at_->to_bytes(), .flushes = true};
}

step_result capture_steps::stream(row_spool& out, live_progress& shown) {
  requested_.merge(requests_.take());
  if (is_caught_up_ && !admission_) plan_admission();
  if (admission_ && at_->next_scn >= admission_->at.scn) {
    const auto updates = std::make_shared<source_updates>();
    join_requested(*admission_);
    admit_tables(*std::exchange(admission_, std::nullopt), *at_, *updates, warn_);
    return {.position = at_->to_bytes(), .updates = updates, .flushes = true};
  }
  move_watermark();
  if (at_->next_scn > end_.scn) return {.ends = true};

  const auto asked_at = std::chrono::system_clock::now();
  const redo_threads threads = read_threads(*server_);
  shown.log_end = threads.flushed_scn;
  step_result result = {.starts = at_->starts()};
  std::optional<mined_window> window = mined_window{.reaches_newest = true};
  if (threads.flushed_scn > at_->next_scn) {
    window = miner_.mine(*server_, threads, admission_ ? admission_->at.scn : no_limit, end_, *at_, out);
    if (!window) return {};
    for (const std::string& each : window->warnings) warn_(each);
    for (const table_name& each : window->newcomers) take_in_renamed(each, chosen_, *at_, warn_);
    std::erase_if(at_->joining, [&](const joining_table& table) {
      return table.at == joining_table::stage::joined && table.scn < at_->next_scn;
    });
    result.position = at_->to_bytes();
  }

  result.flushes = result.rests = is_caught_up_ = window->reaches_newest;
  shown.now = is_caught_up_ ? live_phase::streaming : live_phase::catching_up;
  if (is_caught_up_) {
    shown.current_as_of = asked_at;
  } else if (!window->last_time.empty()) {
    shown.current_as_of =
        asked_at - std::chrono::seconds(seconds_of(threads.server_time) - seconds_of(window->last_time));
  }
  return result;
}

// Picks the SCN at which waiting tables join. Called only near the newest redo, since a snapshot needs the
// undo for that SCN, which the database soon drops.
void capture_steps::plan_admission() {
  std::optional<std::uint64_t> mined_from;
  if (!requested_.empty()) mined_from = 0;
  for (const joining_table& table : at_->joining) {
    if (table.at == joining_table::stage::waiting)
      mined_from = std::min(mined_from.value_or(table.mined_from), table.mined_from);
  }
  if (!mined_from || std::chrono::steady_clock::now() < no_admission_before_) return;
  const std::optional<horizon> now = server_->read_horizon();
  if (now && now->watermark >= *mined_from) {
    admission_ = read_catalog_at_scn(*server_, options_.selecting);
  } else if (now && now->watermark < now->scn && !std::exchange(has_warned_of_wait_, true)) {
    warn_(
        fmt::format("new tables join once the transaction that began at SCN {} has ended.", now->watermark));
  }
}

// Their redo has been mined all along, so they wait for no transaction.
void capture_steps::join_requested(const catalog_at_scn& now) {
  for (const source_table& each : now.tables) {
    const table_name& name = each.definition.name;
    if (!requested_.contains({name.schema, name.name})) continue;
    const auto is_it = [&](const joining_table& table) {
      return table.schema == name.schema && table.name == name.name;
    };
    auto found = std::ranges::find_if(at_->joining, is_it);
    if (found == at_->joining.end()) found = at_->joining.insert(found, {name.schema, name.name});
    found->at = joining_table::stage::waiting;
    found->needs_rows = found->needs_truncate = true;
  }
  requested_.clear();
}

void capture_steps::move_watermark() {
  if (next_watermark_ && at_->next_scn > next_watermark_->scn)
    at_->watermark = std::max(at_->watermark, std::exchange(next_watermark_, std::nullopt)->watermark);
  const auto now = std::chrono::steady_clock::now();
  if (next_watermark_ || now < next_look_) return;
  check_logging(*server_);
  next_watermark_ = server_->read_horizon();
  // So that --to-time is reached with no commit after it.
  if (next_watermark_) end_.excludes(next_watermark_->scn + 1, next_watermark_->time);
  next_look_ = now + std::chrono::seconds(1);
}

}  // namespace redoflow::capture
