// The sink of a worker, whose source is a raw topic. Its position is the consumer group's offsets.
//
// The offsets are committed in one Kafka transaction with the records. The broker refuses that from a worker
// that has lost its partitions, so each change comes out once. The source's resume token is its membership of
// the group.
#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "pipeline/sinks/kafka/topic_sink.hpp"

namespace redoflow::kafka {

class worker_sink final : public topic_sink {
 public:
  worker_sink(const sink_context& context, std::string input_topic)
      : topic_sink(context), input_topic_(std::move(input_topic)) {}

  void open() override;
  void pause() override {
    rejoining(settings_.log, [&] { commit_now(); });
  }
  pending_commit commit() override {
    pause();
    return committed_already();
  }
  std::string finish(run_result& result) override;

 private:
  std::size_t take(message_chunk& messages, const chunk_outline& outline) override;
  void note_sent(const commit_facts& whole) override {
    offsets_[static_cast<std::int32_t>(whole.partition)] = static_cast<std::int64_t>(whole.next_offset);
  }
  void prepare_commit() override;

  const std::string input_topic_;
  std::string membership_;
  std::map<std::int32_t, std::int64_t> offsets_;  // By partition, since the last commit.
  bool has_connected_ = false;
  bool is_waiting_for_broker_ = false;
};

}  // namespace redoflow::kafka
