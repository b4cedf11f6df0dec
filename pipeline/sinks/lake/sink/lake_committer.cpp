#include "pipeline/sinks/lake/sink/lake_committer.hpp"

#include <algorithm>

#include "pipeline/base/retry.hpp"

namespace redoflow::lake {

lake_committer::lake_committer(lake_options options)
    : options_(std::move(options)),
      types_(options_.format),
      writer_(std::make_unique<lake_writer>(options_, run_, false)),
      published_(writer_->state().position),
      next_merge_(options_.merges.next_after(clock::now())) {
  for (const auto& [id, record] : writer_->state().tables) missing_at_start_[id] = record.missing_rows;
  thread_ = std::jthread([this](const std::stop_token& stop) { serve(stop); });
}

lake_committer::lock_type lake_committer::lock_unless_failed() {
  lock_type lock(mutex_);
  if (failure_) std::rethrow_exception(failure_);
  return lock;
}

void lake_committer::wait_until_idle(lock_type& lock) {
  changed_.wait(lock, [&] { return !committing_; });
  if (failure_) std::rethrow_exception(failure_);
}

lake_committer::clock::time_point lake_committer::due_time() const {
  return is_paused_ ? next_early_commit_ : last_commit_ + options_.commit_interval;
}

// A checkpoint needs a commit too, so it gets a moment to ask for this one.
lake_committer::clock::time_point lake_committer::latest_time() const {
  const std::chrono::milliseconds moment = std::chrono::seconds(options_.has_state ? 2 : 0);
  return due_time() + std::min(moment, options_.commit_interval);
}

bool lake_committer::wants_delivery() {
  const lock_type lock = lock_unless_failed();
  is_paused_ = false;
  return !committing_ && clock::now() >= latest_time();
}

std::vector<step> lake_committer::send(delivery work) {
  lock_type lock = lock_unless_failed();
  is_paused_ = false;
  if (work.is_indivisible) begin_commit(lock);
  std::vector<step> done;
  for (step& each : work.steps) {
    if (each.what == step::action::trace || each.what == step::action::trace_warning) continue;
    gathered_bytes_ += each.size();
    if (gathered_bytes_ > options_.delivery_bytes / 2 && !each.bytes.empty()) {
      if (!spool_) spool_ = open_spool(options_.spool_folder);
      each.write_to(spool_);
      done.push_back({.bytes = std::exchange(each.bytes, {})});
    }
    gathered_.steps.push_back(std::move(each));
  }
  gathered_.ends.insert(gathered_.ends.end(), work.ends.begin(), work.ends.end());
  gathered_.is_indivisible = work.is_indivisible;
  gathered_.must_merge = work.must_merge;
  if (work.must_merge || !work.status.empty() || gathered_bytes_ >= options_.commit_bytes) begin_commit(lock);
  changed_.notify_all();
  return done;
}

void lake_committer::pause() {
  const lock_type lock = lock_unless_failed();
  is_paused_ = true;
  changed_.notify_all();
}

bool lake_committer::is_commit_due(bool has_more) {
  const lock_type lock = lock_unless_failed();
  const clock::time_point now = clock::now();
  if (!has_more && gathered_.ends.empty()) return !committing_ || is_paused_;
  return now >= due_time() || now >= last_checkpoint_ + 2 * options_.commit_interval;
}

std::shared_future<void> lake_committer::commit() {
  lock_type lock = lock_unless_failed();
  begin_commit(lock);
  last_checkpoint_ = clock::now();
  return last_begun_;
}

// Does nothing if nothing waits.
void lake_committer::begin_commit(lock_type& lock) {
  const auto has_work = [&] { return !gathered_.ends.empty() || gathered_.must_merge; };
  if (!has_work()) return;
  wait_until_idle(lock);
  if (has_work()) take_gathered();
}

void lake_committer::take_gathered() {
  constexpr int early_commits_max = 5;
  last_commit_ = clock::now();
  if (gathered_bytes_ > 0) {
    const clock::time_point earliest = last_commit_ - (early_commits_max - 1) * options_.commit_interval;
    next_early_commit_ = std::clamp(next_early_commit_, earliest, last_commit_) + options_.commit_interval;
  }
  committing_ = std::exchange(gathered_, {});
  gathered_bytes_ = 0;
  spool_.reset();
  last_begun_ = (committed_ = {}).get_future();
  changed_.notify_all();
}

void lake_committer::serve(const std::stop_token& stop) {
  lock_type lock(mutex_);
  const auto wake_time = [&] {
    const bool is_merge_waiting =
        !options_.journal_only && !is_merge_held_ &&
        std::ranges::any_of(writer_->state().tables, [](const auto& each) {
          return !each.second.rows.is_current && each.second.shape->state == standing::followed;
        });
    const clock::time_point never = clock::now() + std::chrono::hours(1);
    return std::min(gathered_.ends.empty() ? never : latest_time(),
                    is_merge_waiting && deliveries_ > 0 ? next_merge_ : never);
  };
  while (!stop.stop_requested() && !failure_) {
    if (!committing_) {
      const clock::time_point time = wake_time();
      if (clock::now() < time) {
        const auto is_called = [&] {
          return committing_ || (!gathered_.ends.empty() && latest_time() < time);
        };
        changed_.wait_until(lock, stop, time, is_called);
        continue;
      }
      take_gathered();
    }
    lock.unlock();
    std::exception_ptr failure;
    try {
      carry_out(*committing_);
    } catch (const std::runtime_error&) {
      failure = std::current_exception();
    } catch (const std::exception& error) {
      failure = std::make_exception_ptr(std::runtime_error(fmt::format(
          "a file or the metadata of the lake cannot be used: {}. Cure: restore it, or start a new lake.",
          error.what())));
    }
    lock.lock();
    (failure_ = failure) ? committed_.set_exception(failure_) : committed_.set_value();
    committing_.reset();
    changed_.notify_all();
  }
}

void lake_committer::carry_out(const delivery& work) {
  write_plan plan = {!options_.journal_only && (work.must_merge || clock::now() >= next_merge_)};
  ++deliveries_;
  for (bool is_done = false; !is_done;) {
    try {
      with_retries([&] { writer_->write(work, deliveries_, plan); });
      is_done = true;
    } catch (const cannot_follow& error) {
      plan.stop_before(error, work);
    }
  }
  published_ = writer_->state().position;
  if (plan.merges) next_merge_ = options_.merges.next_after(clock::now());
  is_merge_held_ = plan.merge_end != INT64_MAX;
  warn_of_missing_rows();
  if (plan.refused) std::rethrow_exception(plan.refused);
}

void lake_committer::with_retries(const std::function<void()>& attempt) {
  for (backoff retry({options_.retry_for}, options_.interrupt);; retry.wait()) {
    try {
      if (!writer_) writer_ = std::make_unique<lake_writer>(options_, run_, true);
      return attempt();
    } catch (const passing_failure& error) {
      writer_.reset();
      if (!retry.may_retry()) throw;
      const std::string_view text = error.what();
      if (!retry.has_waited())
        options_.log.warn(fmt::format("{} Trying again.", text.substr(0, text.find(" Cure: "))));
    }
  }
}

void lake_committer::warn_of_missing_rows() {
  for (const auto& [id, record] : writer_->state().tables) {
    if (record.missing_rows <= missing_at_start_[id]) continue;
    missing_at_start_[id] = INT64_MAX;
    warn_within_reason(
        options_.log, ++warnings_,
        fmt::format("table {}: an update or a delete is of a row that the lake lacks. An update adds the "
                    "row, and _unknown names what is "
                    "not logged. Cure: load the table with --baseline, or capture it with --snapshot.",
                    record.shape->full_name()));
  }
}

target_summary lake_committer::summary() {
  lock_type lock = lock_unless_failed();
  begin_commit(lock);
  wait_until_idle(lock);
  const lake_state& state = writer_->state();
  target_summary made = {
      fmt::format("{:016x}", state.id), state.position, state.names, {}, 0, is_merge_held_};
  for (const auto& [id, each] : state.tables) {
    made.tables.push_back(
        {each.shape, each.journaled > 0, options_.has_current_rows && each.merged < each.journaled});
    made.missing_rows += each.missing_rows;
  }
  for (const given_partitioning& given : options_.partitionings) {
    const bool is_used = given.text.empty() || std::ranges::any_of(state.tables, [&](const auto& each) {
                           return each.second.given_partitioning == given.text;
                         });
    if (deliveries_ > 0 && !is_used)
      options_.log.warn(fmt::format(
          "--partition-by {}={} was not used, since the lake has no such table. Cure: check the name.",
          given.table, given.text));
  }
  return made;
}

std::string lake_committer::read_transactions(fingerprint_log::place from, std::size_t limit,
                                              std::size_t width) {
  lock_type lock = lock_unless_failed();
  begin_commit(lock);
  wait_until_idle(lock);
  std::string rows;
  try {
    with_retries([&] { rows = writer_->read_transactions(from, limit, width); });
  } catch (const std::runtime_error&) {
    failure_ = std::current_exception();
    throw;
  }
  return rows;
}

replica_position lake_committer::give_up(const std::string& /*error*/) {
  lock_type lock(mutex_);
  changed_.wait(lock, [&] { return !committing_; });
  return published_;
}

}  // namespace redoflow::lake
