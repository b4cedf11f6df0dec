#include "pipeline/sinks/kafka/worker_sink.hpp"

#include <fmt/format.h>

#include <chrono>
#include <random>
#include <utility>

#include "pipeline/base/assert.hpp"
#include "pipeline/clients/rdkafka/topic_names.hpp"

namespace redoflow::kafka {
namespace {

// A dead worker's open transaction holds up its partitions, and the consumers, for this long.
constexpr std::chrono::seconds worker_transaction_timeout{30};

}  // namespace

void worker_sink::open() {
  drop_uncommitted();
  offsets_.clear();
  // The id is new at each joining. Where a broker has lost the marker of an abort, the old id's next commit
  // would take the aborted messages with it.
  std::random_device random;
  const std::string id =
      fmt::format("{}-{:08x}{:08x}", worker_group(settings_.target.prefix), random(), random());
  try {
    producer_.emplace(settings_, id, worker_transaction_timeout);
  } catch (const failure& error) {
    const bool is_outage = error.code == RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN;
    if (is_outage && !has_connected_) throw;
    if (is_outage && !std::exchange(is_waiting_for_broker_, true))
      settings_.log.warn("Kafka: there is no broker to join the group at, so this worker waits for one.");
    rejoin_after(error, settings_.log);
    throw;
  }
  has_connected_ = true;
  is_waiting_for_broker_ = false;
}

std::size_t worker_sink::take(message_chunk& messages, const chunk_outline& outline) {
  if (!outline.resume_token.empty()) membership_ = outline.resume_token;
  return rejoining(settings_.log, [&] { return topic_sink::take(messages, outline); });
}

void worker_sink::prepare_commit() {
  if (offsets_.empty()) return;
  const offsets_ptr offsets(rd_kafka_topic_partition_list_new(0));
  for (const auto& [partition, offset] : std::exchange(offsets_, {}))
    rd_kafka_topic_partition_list_add(offsets.get(), input_topic_.c_str(), partition)->offset = offset;
  rd_kafka_consumer_group_metadata_t* found = nullptr;
  const error_ptr error(
      rd_kafka_consumer_group_metadata_read(&found, membership_.data(), membership_.size()));
  REDOFLOW_ASSERT(!error);  // The source gives its membership before any row.
  const membership_ptr membership(found);
  producer_->send_offsets(*offsets, *membership);
}

std::string worker_sink::finish(run_result& /*result*/) {
  drop_uncommitted();
  return " The group goes on from this worker's last commit.";
}

}  // namespace redoflow::kafka
