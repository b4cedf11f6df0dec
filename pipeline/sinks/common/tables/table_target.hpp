// Where a table_sink delivers to: a database or a lake.
#pragma once

#include <exception>
#include <future>
#include <string>
#include <vector>

#include "pipeline/sinks/common/tables/fingerprint_log.hpp"
#include "pipeline/sinks/common/tables/net_rows.hpp"

namespace redoflow::tabular {

struct target_summary {
  std::string id;
  replica_position position;
  naming names = naming::source;
  std::vector<found_table> tables;
  std::int64_t missing_rows = 0;
  bool waits_for_rest_of_transaction = false;  // Its rows share a key, so it is not merged yet.
};

// It commits each delivery exactly once, on a thread of its own. One thread at a time may call in. After a
// commit has failed, each call throws that failure.
class table_target {
 public:
  virtual ~table_target() = default;

  virtual const target_types& types() const = 0;
  virtual std::size_t locks_max() const { return SIZE_MAX; }

  // Whether a delivery that is not full would be committed at once.
  virtual bool wants_delivery() = 0;
  // Gives steps that are done with, for their buffers.
  virtual std::vector<step> send(delivery work) = 0;
  // These three are as in `sink`. `has_more` says whether a delivery would come before the commit.
  virtual void pause() = 0;
  virtual bool is_commit_due(bool /*has_more*/) { return true; }
  virtual std::shared_future<void> commit() = 0;

  // These two first commit all that was sent.
  virtual target_summary summary() = 0;
  // The first `width` cells of up to `limit` rows, in the order of their commits and last changes.
  virtual std::string read_transactions(fingerprint_log::place from, std::size_t limit,
                                        std::size_t width) = 0;

  // After a failure: records it if the target has a place for that, and gives what is committed.
  virtual replica_position give_up(const std::string& error) = 0;
};

// How much of a delivery is carried out. A commit that cannot be merged is found only by trying, and all
// before it is then committed in another try.
struct write_plan {
  // Call it while `error` is being handled. Throws that again if another try cannot help.
  void stop_before(const cannot_follow& error, const delivery& work) {
    if (error.commit_scn >= merge_end || (work.is_indivisible && !error.may_go_on)) throw;
    merge_end = error.commit_scn;
    if (error.may_go_on) return;
    journal_end = error.commit_scn;
    refused = std::current_exception();
  }

  bool merges = false;
  look_ups looks_up = look_ups::of_moves;
  // Commits from these SCNs on are left out: altogether, or of the merge.
  std::int64_t journal_end = INT64_MAX;
  std::int64_t merge_end = INT64_MAX;
  std::exception_ptr refused;  // To be thrown once the rest is committed.
};

}  // namespace redoflow::tabular
