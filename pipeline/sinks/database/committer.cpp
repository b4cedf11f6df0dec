#include "pipeline/sinks/database/committer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "pipeline/base/retry.hpp"
#include "pipeline/sinks/database/replica_writer.hpp"

namespace redoflow::database {

committer::committer(const dialect& sql, const replica_options& options)
    : sql_(sql),
      options_(options),
      database_(sql.connect()),
      state_(open_records(*database_, sql)),
      next_merge_(clock::now() + options.merge_interval),
      thread_([this](const std::stop_token& stop) { serve(stop); }) {}

std::unique_lock<std::mutex> committer::wait_until_idle() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return !waiting_; });
  if (failure_) std::rethrow_exception(failure_);
  return lock;
}

bool committer::is_idle() {
  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (lock.owns_lock() && failure_) std::rethrow_exception(failure_);
  return lock.owns_lock() && !waiting_;
}

std::vector<step> committer::send(delivery work) {
  const auto lock = wait_until_idle();
  waiting_ = std::move(work);
  last_sent_ = (committed_ = {}).get_future();
  changed_.notify_all();
  return std::move(done_);
}

replica_state committer::state() {
  const auto lock = wait_until_idle();
  return state_;
}

std::string committer::select(const std::string& query) {
  const auto lock = wait_until_idle();
  std::string rows;
  with_retries([&] { rows = database_->select(query); });
  return rows;
}

replica_position committer::give_up(const std::string& error) {
  const std::lock_guard lock(mutex_);
  may_retry_ = false;
  try {
    commit({.status = "failed", .error = error}, false);
  } catch (const std::runtime_error&) {
    // The first failure is the one to report.
  }
  return state_.position;
}

bool committer::is_merge_waiting() const {
  return !options_.journal_only && !failure_ &&
         std::any_of(state_.tables.begin(), state_.tables.end(), [](const auto& each) {
           return !each.second.table->key.empty() && each.second.merged < each.second.journaled;
         });
}

void committer::serve(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  const auto is_called = [&] { return waiting_.has_value(); };
  for (changed_.wait(lock, stop, is_called); !stop.stop_requested();) {
    const delivery nothing;
    const delivery& work = waiting_ ? *waiting_ : nothing;
    const bool merges = !options_.journal_only && (work.must_merge || clock::now() >= next_merge_);
    try {
      commit(work, merges);
    } catch (const std::exception&) {
      failure_ = std::current_exception();
    }
    if (merges) next_merge_ = clock::now() + options_.merge_interval;
    if (waiting_) failure_ ? committed_.set_exception(failure_) : committed_.set_value();
    done_ = std::exchange(waiting_, std::nullopt).value_or(delivery()).steps;
    changed_.notify_all();
    if (is_merge_waiting()) {
      changed_.wait_until(lock, stop, next_merge_, is_called);
    } else {
      changed_.wait(lock, stop, is_called);
    }
  }
}

void committer::commit(const delivery& work, bool merges) {
  try {
    try_commit(work, merges);
  } catch (const key_conflict&) {
    if (std::exchange(keys_, inserted_keys::may_be_taken) == inserted_keys::may_be_taken) throw;
    try_commit(work, merges);
  }
}

void committer::try_commit(const delivery& work, bool merges) {
  replica_state after;
  std::map<std::string, std::string> warnings;
  bool may_have_committed = false;
  with_retries([&] {
    database_->begin();
    const std::int64_t commits = read_commits(*database_);
    if (may_have_committed && commits == after.commits) {
      database_->execute("ROLLBACK");
      return;
    }
    if (commits != state_.commits) {
      throw database_error(
          "the replica is not as this run left it, so another process has written to it, or it has been "
          "restored. Cure: run again.");
    }
    may_have_committed = false;
    after = state_;
    ++after.commits;
    for (const std::string& outage : outages_) {
      after.last_error = outage;
      add_trace(*database_, "warning", outage);
    }
    replica_writer writer(*database_, sql_, options_, after, keys_);
    writer.write(work, merges);
    warnings = writer.warnings_by_topic();
    std::erase_if(warnings, [&](const auto& each) { return warned_.contains(each.first); });
    for (const auto& [topic, text] : warnings) add_trace(*database_, "warning", text);
    save_records(*database_, sql_, state_, after);
    outages_.clear();
    may_have_committed = true;
    database_->execute("COMMIT");
  });
  state_ = std::move(after);
  for (const auto& [topic, text] : warnings) {
    warned_.insert(topic);
    warn_within_reason(options_, warned_.size(), text);
  }
}

void committer::with_retries(const std::function<void()>& attempt) {
  for (backoff retry({options_.retry_for}, options_.interrupt);; retry.wait()) {
    try {
      if (!database_) database_ = sql_.connect();
      return attempt();
    } catch (const passing_error& error) {
      database_.reset();
      if (!may_retry_ || !retry.may_retry()) throw;
      if (!retry.has_waited())
        options_.log.warn(outages_.emplace_back(fmt::format("{} Trying again.", error.what())));
    } catch (const std::exception&) {
      database_.reset();  // Which rolls back.
      throw;
    }
  }
}

}  // namespace redoflow::database
