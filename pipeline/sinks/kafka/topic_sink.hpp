// The sink of `-o kafka://`: Kafka transactions that end at source commits, and carry the position.
//
// Many source transactions share a Kafka one, and a failure must not take the whole ones with it. So each is
// held back until its end. One that is too large for that, or that the broker may refuse, gets a Kafka
// transaction to itself and streams through.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <set>
#include <string>

#include "pipeline/clients/rdkafka/table_version.hpp"
#include "pipeline/model/options.hpp"
#include "pipeline/sinks/common/repeat_filter.hpp"
#include "pipeline/sinks/kafka/shared_keys.hpp"

namespace redoflow::kafka {

class topic_sink final : public sink {
 public:
  // Connects, and makes `options` give the frames that write() takes. Throws usage_error and run_failure.
  // `last_mark` is what a state folder holds of its output.
  topic_sink(settings chosen, run_options& options, const output_mark& last_mark);

  void write(std::string_view frames) override;
  void pause() override { commit(); }
  std::optional<output_mark> sync() override;

  // After the run, however it ended. Commits what is whole, and corrects the ledger for the repeats.
  void finish(run_result& result);
  // For a run that did not succeed.
  std::string whereabouts() const;

 private:
  void end_change(const change_position& change);
  void end_transaction();
  void send_held();
  void send_note(std::string_view id);
  void commit();
  output_mark mark() const;

  const settings settings_;
  const bool is_raw_;
  note_shelf notes_;
  std::set<std::string, std::less<>> sent_notes_;
  shared_keys keys_{settings_};
  producer producer_;
  // Without commits to go by there are neither, and each change counts as a transaction.
  std::optional<position_log> log_;
  std::optional<repeat_filter> repeats_;

  byte_buffer held_;            // Message frames.
  std::size_t judged_end_ = 0;  // Those after it wait for their change's position.
  bool holds_oversized_ = false;
  bool is_streaming_ = false;
  bool is_whole_ = true;  // The Kafka transaction has only whole source transactions, and can be committed.
  deadline commit_due_{{}};
  std::uint64_t committed_scn_ = 0;
  std::uint64_t repeated_rows_ = 0;
};

}  // namespace redoflow::kafka
