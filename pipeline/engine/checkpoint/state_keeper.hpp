// The assembler's part in --state: restores it, and says when a checkpoint is due and what it holds.
//
// One is made only between blocks, when every committed row is already in a batch. It then follows those
// batches to the writer, so it covers whole transactions and no stage has to wait for it.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "pipeline/engine/checkpoint/journal.hpp"
#include "pipeline/engine/transaction/tracker.hpp"
#include "pipeline/sources/oracle/redo/row_stream.hpp"

namespace redoflow {

class state_keeper {
 public:
  struct stages {
    std::vector<std::string>& files;
    serial_notes& notes;
    transaction_pool& pool;
    row_stream& stream;
    tracker& transactions;
    release_queue& released;
  };

  // Throws storage_error.
  state_keeper(const run_options& options, state_folder& folder, stages kept);

  // Before the block's rows, and after them. An input's first rows come with a checkpoint that must be saved
  // before their output, so that no later run can pass over that input unawares. Throws run_failure.
  std::shared_ptr<pending_checkpoint> begin_block(block& work);
  void end_block(const block& work);

  // Null if none is due. Throws storage_error.
  std::shared_ptr<pending_checkpoint> checkpoint_if_due(bool is_last, bool is_paused);

 private:
  void restore_dictionary();
  void restore_unfinished_row();
  void begin_input(const input_progress& opened, bool is_new);
  void check_first_row(const row& first);
  std::shared_ptr<pending_checkpoint> make_checkpoint(bool is_last);

  const run_options& options_;
  state_folder& folder_;
  stages kept_;
  journal journal_;
  overlap_filter overlap_;
  stored_dictionary dictionary_;
  std::vector<input_progress> inputs_;
  std::string abandoned_input_;
  std::string source_position_;

  std::optional<std::uint64_t> saved_tables_version_;
  std::chrono::steady_clock::time_point due_;
  std::size_t cancelled_count_ = 0;
  bool has_news_ = false;
  bool is_reading_ = false;
  bool is_new_input_ = false;
  bool awaits_first_row_ = false;
  bool follows_killed_pipe_ = false;
};

}  // namespace redoflow
