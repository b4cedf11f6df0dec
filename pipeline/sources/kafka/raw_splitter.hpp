// Makes committed rows from a raw topic's messages. There is nothing to assemble: the publisher has ordered
// the rows, delimited the runs and followed the DDL. Each run counts as a transaction.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "pipeline/model/connector.hpp"
#include "pipeline/sources/kafka/row_feed.hpp"

namespace redoflow::kafka {

// Its runs share one version of each table. The reader has set those in `committed`.
struct raw_block final : block {
  void drop_input() override {
    runs = {};
    committed.ddl.reset();
  }

  std::span<const raw_run> runs;
  std::vector<commit_facts> commits;
};

// "PREFIX-raw/3". In messages a partition stands for a file, and an offset for a line.
std::string partition_name(const std::string& topic, std::int32_t partition);

class raw_splitter final : public splitter {
 public:
  raw_splitter(std::unique_ptr<raw_row_reader> rows, std::string topic)
      : rows_(std::move(rows)), topic_(std::move(topic)) {}
  void split(block& any) override;

 private:
  bool add_run(raw_block& work, const raw_run& run, const std::optional<input_error>& error) const;

  std::unique_ptr<raw_row_reader> rows_;
  std::string topic_;
  byte_buffer lines_;
};

}  // namespace redoflow::kafka
