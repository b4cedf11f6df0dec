// Gathers deliveries into commits, and carries those out on a thread of its own.
//
// A lake's commit is costly and stays in its metadata for days. So there is one for each interval, or sooner
// once many rows wait. A source that has gone quiet gets its commit at once, as long as that stays rare.
#pragma once

#include <condition_variable>
#include <mutex>
#include <thread>

#include "pipeline/sinks/lake/sink/lake_writer.hpp"

namespace redoflow::lake {

class lake_committer final : public table_target {
 public:
  // Opens the lake, and does not retry that.
  explicit lake_committer(lake_options options);

  const target_types& types() const override { return types_; }
  bool wants_delivery() override;
  std::vector<step> send(delivery work) override;
  void pause() override;
  bool is_commit_due(bool has_more) override;
  std::shared_future<void> commit() override;
  target_summary summary() override;
  std::string read_transactions(fingerprint_log::place from, std::size_t limit, std::size_t width) override;
  replica_position give_up(const std::string& error) override;

 private:
  using clock = merge_schedule::clock;
  using lock_type = std::unique_lock<std::mutex>;

  lock_type lock_unless_failed();
  void wait_until_idle(lock_type& lock);
  void begin_commit(lock_type& lock);
  void take_gathered();
  clock::time_point due_time() const;
  clock::time_point latest_time() const;
  void serve(const std::stop_token& stop);
  void carry_out(const delivery& work);
  void with_retries(const std::function<void()>& attempt);
  void warn_of_missing_rows();

  const s3_session session_;
  const lake_options options_;
  const lake_types types_;
  const std::int64_t run_ = random_id();

  // The thread has these to itself while a commit is under way.
  std::unique_ptr<lake_writer> writer_;
  std::int64_t deliveries_ = 0;
  replica_position published_;
  bool is_merge_held_ = false;  // Rows share a key in a transaction whose rest has yet to come.
  std::map<std::int64_t, std::int64_t> missing_at_start_;  // Until the table has had its warning.
  std::size_t warnings_ = 0;
  clock::time_point next_merge_;

  std::mutex mutex_;
  std::condition_variable_any changed_;
  delivery gathered_;
  std::size_t gathered_bytes_ = 0;
  std::shared_ptr<stored_file> spool_;
  bool is_paused_ = false;
  clock::time_point last_commit_ = clock::now();
  clock::time_point last_checkpoint_ = clock::now();
  clock::time_point next_early_commit_;
  std::optional<delivery> committing_;
  std::promise<void> committed_;
  std::shared_future<void> last_begun_;
  std::exception_ptr failure_;
  std::jthread thread_;
};

}  // namespace redoflow::lake
