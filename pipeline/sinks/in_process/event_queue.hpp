// Carries a run's output to the thread that asks for it, as events. Only a few batches wait, so a slow taker
// slows the run.
#pragma once

#include <chrono>
#include <condition_variable>
#include <deque>
#include <memory>
#include <mutex>
#include <string_view>
#include <utility>
#include <vector>

#include "pipeline/model/options.hpp"
#include "pipeline/sinks/common/typed_chunk.hpp"

namespace redoflow {

class event_queue final : public sink_of<typed_chunk> {
 public:
  // The options must outlive it.
  explicit event_queue(const run_options& options) : options_(options) {}

  // For the run. Once the queue is closed, both drop the text.
  void put_warning(std::string_view text) { put_text(text, true); }
  void put_rejects(std::string_view lines) { put_text(lines, false); }

  // For the taker. Null when the queue is closed and empty. An event is valid until the next call.
  const stream_event* next();
  // Whether next() would return at once. Waits up to `patience` for that.
  bool wait(std::chrono::milliseconds patience);

  // Either side may call it.
  void close();

  sink_needs needs() const override {
    return {.transaction_events = options_.formatting.transaction_markers,
            .unavailable = options_.formatting.unavailable};
  }
  std::unique_ptr<batch_encoder> make_encoder(const selection& wanted) override {
    return std::make_unique<typed_encoder>(wanted, options_.formatting);
  }

 private:
  struct parcel {
    typed_chunk changes;
    std::vector<std::pair<std::size_t, stream_event>> others;  // Each with its place among the changes.
  };

  std::size_t take(typed_chunk& changes, const chunk_outline& outline) override;
  void put_text(std::string_view text, bool is_warning);
  bool send();
  bool has_next() const { return next_change_ < taken_.changes.size() || next_other_ < taken_.others.size(); }
  bool is_ready() const { return is_closed_ || !waiting_.empty(); }

  const run_options& options_;
  const selection wanted_{options_.selecting};
  parcel filling_;  // Only the run's threads use it.

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<parcel> waiting_;
  std::vector<parcel> spare_;
  bool is_closed_ = false;

  // Only the taker's thread uses these.
  parcel taken_;
  std::size_t next_change_ = 0;
  std::size_t next_other_ = 0;
  relation_set relations_;
  stream_event event_;
};

}  // namespace redoflow
