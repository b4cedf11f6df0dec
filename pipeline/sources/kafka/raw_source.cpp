#include "pipeline/sources/kafka/raw_source.hpp"

#include <fmt/format.h>

#include <utility>

#include "pipeline/clients/rdkafka/topic_catalog.hpp"
#include "pipeline/clients/rdkafka/topic_names.hpp"
#include "pipeline/sources/kafka/table_versions.hpp"

namespace redoflow::kafka {

class raw_source::round_reader final : public reader {
 public:
  round_reader(raw_source& owner, const stop_signal& stop)
      : owner_(owner),
        stop_(stop),
        partitions_(owner.await_topic(stop)),
        versions_(owner.settings_, dictionary_topic(owner.input_prefix_)),
        feed_(owner.settings_, owner.topic_, worker_group(owner.settings_.target.prefix)) {}

  std::vector<std::string> input_names() const override {
    std::vector<std::string> names(partitions_);
    for (std::int32_t each = 0; each < partitions_; ++each) names[each] = partition_name(owner_.topic_, each);
    return names;
  }

  void next(block& any) override {
    auto& work = static_cast<raw_block&>(any);
    work.drop_input();
    rejoining(owner_.settings_.log, [&] {
      if (waiting_.empty()) begin_round(work);
      if (!work.ends_input) cut(work);
    });
  }

 private:
  void begin_round(raw_block& work) {
    if (assignment_ != 0) owner_.await_acknowledgement(stop_);
    for (auto last_busy = std::chrono::steady_clock::now(); (waiting_ = feed_.next_round()).empty();) {
      if (stop_.is_raised()) throw stop_signal::stopped{};
      const auto now = std::chrono::steady_clock::now();
      if (!feed_.has_read_all()) last_busy = now;
      work.ends_input = owner_.idle_limit_ && now - last_busy > *owner_.idle_limit_;
      if (work.ends_input) return;
    }
    work.starts_afresh = std::exchange(assignment_, feed_.assignment()) != feed_.assignment();
  }

  // Fills the block with at least one row group. As in `replay`, DDL ends a batch.
  void cut(raw_block& work) {
    batch_tables& tables = work.committed;
    std::size_t count = 0;
    for (std::size_t bytes = 0;
         count < waiting_.size() && bytes < owner_.context_.asked.options.block_bytes && !tables.ddl;
         ++count) {
      const row_group& group = waiting_[count];
      if (group.rows.front()->partition >= partitions_) throw restart_needed();  // The topic has grown.
      for (const message_ptr& each : group.rows) bytes += each->len;
      table_versions::entry* const found =
          group.version_id.size() == version_id_size ? &versions_.find(group.version_id) : nullptr;
      if (found != nullptr && !found->version.ddl) versions_.install(*found);
      if (count == 0) {
        tables.tables = versions_.tables();
        tables.tables_version = versions_.version();
      }
      if (tables.tables_version != versions_.version()) break;
      if (found == nullptr || !found->version.ddl) continue;
      tables.ddl = found->version.ddl;
      tables.ddl_table = found->version.definition;
    }
    work.groups = waiting_.first(count);
    waiting_ = waiting_.subspan(count);
    work.resume_token = feed_.membership();
    work.is_midway = !waiting_.empty();
    work.pauses = waiting_.empty();
  }

  raw_source& owner_;
  const stop_signal& stop_;
  const std::int32_t partitions_;
  table_versions versions_;
  row_feed feed_;
  std::uint64_t assignment_ = 0;
  std::span<const row_group> waiting_;  // The rest of the round.
};

raw_source::raw_source(const source_context& context)
    : context_(context),
      settings_(settings::of(context.asked)),
      input_prefix_(address::of(context.asked.options.files.front()).prefix),
      topic_(raw_topic(input_prefix_)),
      idle_limit_(context.asked.connecting.duration("--stop-when-idle")) {}

std::unique_ptr<reader> raw_source::open(const source_start& start) {
  is_acknowledged_ = false;
  return rejoining(settings_.log, [&] { return std::make_unique<round_reader>(*this, start.stop); });
}

// Workers may start before the publisher, which chooses the topic's shape. Gives its number of partitions.
std::int32_t raw_source::await_topic(const stop_signal& stop) const {
  const client asking(settings_, {RD_KAFKA_PRODUCER});
  const topic_catalog topics(asking);
  for (backoff retry({idle_limit_, broker_retries.longest_wait, broker_retries.longest_wait}, &stop);;) {
    if (const std::int32_t partitions = topics.partitions_of(topic_)) return partitions;
    if (!retry.has_waited())
      settings_.log.warn(
          fmt::format("Kafka: waiting for `redoflow replay --format raw` to create {}.", topic_));
    if (retry.wait()) continue;
    if (stop.is_raised()) throw stop_signal::stopped{};
    throw run_failure(fmt::format("Kafka: there is no topic {}. Cure: check the prefix.", topic_));
  }
}

void raw_source::acknowledge(std::string_view /*resume_token*/) {
  const std::lock_guard lock(mutex_);
  is_acknowledged_ = true;
  changed_.notify_one();
}

void raw_source::await_acknowledgement(const stop_signal& stop) {
  std::unique_lock lock(mutex_);
  while (!changed_.wait_for(lock, std::chrono::milliseconds(20), [&] { return is_acknowledged_; })) {
    if (stop.is_raised()) throw stop_signal::stopped{};
  }
  is_acknowledged_ = false;
}

}  // namespace redoflow::kafka
