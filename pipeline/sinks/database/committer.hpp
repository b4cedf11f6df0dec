// Commits deliveries, each exactly once, on a thread of its own. It connects again when the connection is
// lost, and merges on time when no delivery comes.
//
// One thread at a time may call in. After a delivery has failed, each call throws that failure.
#pragma once

#include <chrono>
#include <condition_variable>
#include <exception>
#include <functional>
#include <future>
#include <mutex>
#include <optional>
#include <set>
#include <thread>

#include "pipeline/sinks/database/delivery.hpp"
#include "pipeline/sinks/database/options.hpp"
#include "pipeline/sinks/database/replica_writer.hpp"

namespace redoflow::database {

class committer {
 public:
  // Connects, and does not retry that. Brings an older replica up to date.
  committer(const dialect& sql, const replica_options& options);

  std::size_t locks_max() const { return locks_max_; }
  bool is_idle();
  // Ready once the last delivery that was sent is committed, or has failed.
  std::shared_future<void> last_sent() const { return last_sent_; }

  // Each first waits for the delivery before.
  std::unique_lock<std::mutex> wait_until_idle();
  std::vector<step> send(delivery work);  // Gives the steps of the delivery before.
  replica_state state();
  bool waits_for_rest_of_transaction();
  std::string select(const std::string& query);

  // After a failure: records it in the replica if that can still be reached, and gives what is committed
  // there.
  replica_position give_up(const std::string& error);

 private:
  using clock = merge_schedule::clock;

  void serve(const std::stop_token& stop);
  bool is_merge_waiting() const;
  void commit(const delivery& work, bool merges);
  bool try_commit(const delivery& work, const write_plan& plan);
  void with_retries(const std::function<void()>& attempt);

  const dialect& sql_;
  const replica_options& options_;
  std::unique_ptr<connection> database_;
  const std::size_t locks_max_;
  replica_state state_;  // As committed.
  clock::time_point next_merge_;
  std::set<std::string> warned_;
  std::vector<std::string> outages_;  // Not in the trace yet.
  bool may_retry_ = true;
  look_ups looks_up_ = look_ups::of_moves;  // Until an insert meets a key that is taken.
  bool is_merge_held_ = false;              // Rows share a key in a transaction whose rest has yet to come.

  std::mutex mutex_;  // Guards every member but `last_sent_`, and is held while a delivery is written.
  std::condition_variable_any changed_;
  std::optional<delivery> waiting_;
  std::vector<step> done_;
  std::promise<void> committed_;        // For `waiting_`.
  std::shared_future<void> last_sent_;  // Only the calling thread uses it.
  std::exception_ptr failure_;
  std::jthread thread_;
};

}  // namespace redoflow::database
