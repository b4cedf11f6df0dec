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
#include "pipeline/sinks/database/net_rows.hpp"
#include "pipeline/sinks/database/options.hpp"

namespace redoflow::database {

class committer {
 public:
  // Connects, and does not retry that.
  committer(const dialect& sql, const replica_options& options);

  bool is_idle();
  // Ready once the last delivery that was sent is committed, or has failed.
  std::shared_future<void> last_sent() const { return last_sent_; }

  // Each first waits for the delivery before.
  std::unique_lock<std::mutex> wait_until_idle();
  std::vector<step> send(delivery work);  // Gives the steps of the delivery before.
  replica_state state();
  std::string select(const std::string& query);

  // After a failure: records it in the replica if that can still be reached, and gives what is committed
  // there.
  replica_position give_up(const std::string& error);

 private:
  using clock = std::chrono::steady_clock;

  void serve(const std::stop_token& stop);
  bool is_merge_waiting() const;
  void commit(const delivery& work, bool merges);
  void try_commit(const delivery& work, bool merges);
  void with_retries(const std::function<void()>& attempt);

  const dialect& sql_;
  const replica_options& options_;
  std::unique_ptr<connection> database_;
  replica_state state_;  // As committed.
  clock::time_point next_merge_;
  std::set<std::string> warned_;
  std::vector<std::string> outages_;  // Not in the trace yet.
  bool may_retry_ = true;
  inserted_keys keys_ = inserted_keys::are_free;  // Until an insert meets a key that is taken.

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
