// A worker's share of a raw topic, as a source.
//
// It reads in rounds, and waits for each to be acknowledged. So the group can rebalance only while nothing is
// uncommitted. All rows of a table's topic come through one partition, which keeps their order.
#pragma once

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>

#include "pipeline/sources/kafka/raw_splitter.hpp"

namespace redoflow::kafka {

class raw_source final : public source {
 public:
  explicit raw_source(const source_context& context);

  source_traits traits() const override {
    return {ordering::committed, true, true, context_.asked.options.parsing.db_time_zone};
  }
  std::unique_ptr<reader> open(const source_start& start) override;
  void acknowledge(std::string_view resume_token) override;

  std::unique_ptr<block> make_block() const override { return std::make_unique<raw_block>(); }
  std::unique_ptr<splitter> make_splitter(const selection& wanted) const override {
    return std::make_unique<raw_splitter>(context_.make_raw_reader(wanted), topic_);
  }
  std::unique_ptr<decoder> make_decoder(const selection& wanted) const override {
    return context_.make_raw_decoder(wanted);
  }

 private:
  class round_reader;

  void await_acknowledgement(const stop_signal& stop);
  std::int32_t await_topic(const stop_signal& stop) const;

  const source_context context_;
  const settings settings_;
  const std::string input_prefix_;
  const std::string topic_;
  const std::optional<std::chrono::milliseconds> idle_limit_;
  std::mutex mutex_;
  std::condition_variable changed_;
  bool is_acknowledged_ = false;
};

}  // namespace redoflow::kafka
