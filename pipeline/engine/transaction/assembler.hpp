// The serial stage between the two parallel ones: decoded blocks in, batches out.
//
// Rows are used where they were decoded. The last few blocks are kept, and when one leaves that window the
// transactions still open copy their rows out of it. So short transactions cost no copy, and a long one pins
// no block.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "pipeline/engine/batch.hpp"
#include "pipeline/engine/checkpoint/state_keeper.hpp"
#include "pipeline/engine/transaction/release_queue.hpp"
#include "pipeline/engine/transaction/tracker.hpp"
#include "pipeline/model/block.hpp"
#include "pipeline/sources/oracle/redo/row_stream.hpp"

namespace redoflow {

class assembler {
 public:
  static constexpr std::size_t window_blocks = 12;

  // Adds to `files` the names that a state's rows refer to. Throws storage_error.
  assembler(const run_options& options, const run_targets& targets, const selection& wanted,
            std::vector<std::string>& files);

  // As the DDL so far has left them.
  const dictionary& tables() const { return released_.tables(); }

  // Each block yields at least one batch. Take the next block only when there is none to fill.
  bool has_batch() const { return has_batch_; }
  void take(block& work);
  void fill(batch& out);

  // Call for each batch, in order, once it has been written. Appends the blocks that nothing needs any more.
  void recycle(batch& written, std::vector<block*>& free_blocks);

 private:
  struct kept_block {
    block* work = nullptr;
    std::uint64_t arrivals_end = 0;
    std::vector<transaction*> borrowers;
  };

  // Rows of it may be in the batches before this one.
  struct leaving_block {
    block* work;
    std::optional<std::size_t> free_from_batch;  // Not known while committed rows wait for a batch.
  };

  void take_news(const source_updates& news);
  void take_rows(block& work);
  void count_waiting();
  void fail(const std::runtime_error& error);
  static void age(kept_block& oldest, batch& out);

  const bool is_live_;
  const std::vector<std::string>& files_;
  serial_notes notes_;
  transaction_pool pool_;
  row_stream stream_;
  release_queue released_;
  tracker tracker_;
  std::optional<state_keeper> state_;
  std::optional<overlap_filter> overlap_;  // For several inputs with no state. A state has its own.
  std::uint32_t file_ = 0;
  std::shared_ptr<pending_checkpoint> checkpoint_before_;

  std::vector<kept_block> window_{window_blocks + 1};  // A ring; the place after the newest is free.
  std::vector<leaving_block> leaving_;
  std::size_t blocks_ = 0;
  std::size_t batches_ = 0;
  std::uint64_t waiting_ = 0;
  std::uint64_t on_disk_ = 0;
  bool has_batch_ = false;
  bool ends_run_ = false;
  bool pauses_ = false;
  bool is_midway_ = false;
  bool is_interrupted_ = false;
  std::optional<std::string> failure_;
};

}  // namespace redoflow
