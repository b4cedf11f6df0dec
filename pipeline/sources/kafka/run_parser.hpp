// Takes a worker's raw runs through the pipeline's decode, encode and write stages. There is nothing to
// assemble: the publisher has ordered the rows, delimited the runs and followed the DDL.
#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "pipeline/engine/thread_tools.hpp"
#include "pipeline/engine/write_stage.hpp"
#include "pipeline/model/block.hpp"
#include "pipeline/sources/kafka/row_feed.hpp"
#include "pipeline/sources/kafka/table_versions.hpp"

namespace redoflow::kafka {

// It remembers which schemas it has announced, so each assignment needs a new one.
class run_parser {
 public:
  run_parser(const run_options& options, const run_targets& targets, run_result& result, note_library& notes,
             std::string topic_name);

  // Each run is written as a transaction. Gives how many were; the result says why the others were not.
  std::size_t parse(std::span<const raw_run> runs);

 private:
  // Runs that share a dictionary.
  struct share {
    std::span<const raw_run> runs;
    block text;
    batch work;
    std::vector<commit_facts> commits;
  };

  void cut(std::span<const raw_run> runs, share& out);
  void encode(share& part, thread_tools& tools) const;
  bool add_run(const raw_run& run, std::size_t first_row, share& part) const;
  std::string describe_stranger(const rd_kafka_message_t& message) const;
  bool write(batch& work);

  const run_options& options_;
  run_result& result_;
  note_library& notes_;
  const std::string topic_name_;
  const selection wanted_;
  const std::shared_ptr<const file_layout> layout_;
  std::vector<std::string> partitions_;  // They stand for files in messages, and offsets for lines.
  std::deque<thread_tools> lanes_;
  std::vector<share> shares_;
  std::size_t batches_ = 0;
  writer writer_;
};

}  // namespace redoflow::kafka
