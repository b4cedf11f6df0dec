#include "pipeline/sources/kafka/worker.hpp"

#include <fmt/format.h>

#include <random>
#include <thread>
#include <utility>

#include "pipeline/clients/rdkafka/topic_names.hpp"
#include "pipeline/sinks/kafka/message_format.hpp"
#include "pipeline/sources/kafka/run_parser.hpp"

namespace redoflow::kafka {
namespace {

// A dead worker's open transaction holds up its partitions, and the consumers, for this long.
constexpr std::chrono::seconds worker_transaction_timeout{30};

// The worker was too slow or cut off, and the group or the broker went on without it.
bool is_cured_by_rejoining(rd_kafka_resp_err_t code) {
  switch (code) {
    case RD_KAFKA_RESP_ERR_ILLEGAL_GENERATION:
    case RD_KAFKA_RESP_ERR_UNKNOWN_MEMBER_ID:
    case RD_KAFKA_RESP_ERR_REBALANCE_IN_PROGRESS:
    case RD_KAFKA_RESP_ERR_INVALID_PRODUCER_EPOCH:
    case RD_KAFKA_RESP_ERR_INVALID_PRODUCER_ID_MAPPING:
    case RD_KAFKA_RESP_ERR_INVALID_TXN_STATE:
    case RD_KAFKA_RESP_ERR_PRODUCER_FENCED:
    case RD_KAFKA_RESP_ERR_UNKNOWN_PRODUCER_ID:
    case RD_KAFKA_RESP_ERR_REQUEST_TIMED_OUT:
    case RD_KAFKA_RESP_ERR__FENCED:
    case RD_KAFKA_RESP_ERR__TRANSPORT:
    case RD_KAFKA_RESP_ERR__TIMED_OUT_QUEUE:
    case RD_KAFKA_RESP_ERR__MSG_TIMED_OUT:
    case RD_KAFKA_RESP_ERR__TIMED_OUT: return true;
    default: return false;
  }
}

// New at each joining. Where a broker has lost the marker of an abort, the old id's next commit would take
// the aborted messages with it.
std::string new_transactional_id(const std::string& group) {
  std::random_device random;
  return fmt::format("{}-{:08x}{:08x}", group, random(), random());
}

offsets_ptr offsets_after(std::span<const raw_run> runs, const std::string& topic_name) {
  std::map<std::int32_t, std::int64_t> next;
  for (const raw_run& run : runs) next[run.rows.back()->partition] = run.rows.back()->offset + 1;
  offsets_ptr offsets(rd_kafka_topic_partition_list_new(0));
  for (const auto& [partition, offset] : next)
    rd_kafka_topic_partition_list_add(offsets.get(), topic_name.c_str(), partition)->offset = offset;
  return offsets;
}

// Rows that were read but not decided count as open.
void close_ledger(counts& totals) {
  totals[counter::open] = totals[counter::read];
  for (const counter each :
       {counter::emitted, counter::merged, counter::control, counter::filtered, counter::rejected}) {
    totals[counter::open] -= totals[each];
  }
}

}  // namespace

worker::worker(settings chosen, std::string input_prefix, std::optional<std::chrono::milliseconds> idle_limit,
               run_options& options)
    : settings_(std::move(chosen)), input_prefix_(std::move(input_prefix)), idle_limit_(idle_limit) {
  options.tables.emplace();  // So that a table which the publisher did not know is warned of.
  encode_as_messages(options, settings_.target.prefix, nullptr);
}

run_result worker::run(const run_options& options, const run_targets& targets) {
  run_result result;
  rd_kafka_resp_err_t last_cause = RD_KAFKA_RESP_ERR_NO_ERROR;
  for (bool rejoins = true; std::exchange(rejoins, false); producer_.reset()) {
    result.is_interrupted = targets.interrupt->is_raised();
    if (result.is_interrupted) break;
    try {
      take_part(options, targets, result);
    } catch (const failure& error) {
      // An outage may outlast the transaction that it ended.
      const bool is_outage = has_connected_ && error.code == RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN;
      rejoins = is_outage || is_cured_by_rejoining(error.code);
      if (!rejoins) {
        result.failure = error.what();
      } else if (!is_outage) {
        settings_.warn(fmt::format("Kafka: joining the group again, from its last commit, after: {}.",
                                   rd_kafka_err2str(error.code)));
      } else if (error.code != last_cause) {
        settings_.warn("Kafka: there is no broker to join the group at, so this worker waits for one.");
      }
      last_cause = error.code;
    } catch (const std::runtime_error& error) {
      result.failure = error.what();
    }
    if (producer_) producer_->abort();
  }
  close_ledger(result.totals);
  return result;
}

// Workers may start before the publisher, which chooses the topic's shape.
void worker::await_topic(const std::string& name, const stop_signal& interrupt) {
  if (producer_->topics().exists(name)) return;
  settings_.warn(fmt::format("Kafka: waiting for `redoflow replay --format raw` to create {}.", name));
  const deadline limit(idle_limit_.value_or(std::chrono::milliseconds(0)));
  while (!interrupt.is_raised() && !producer_->topics().exists(name)) {
    if (idle_limit_ && limit.has_passed())
      throw run_failure(fmt::format("Kafka: there is no topic {}. Cure: check the prefix.", name));
    std::this_thread::sleep_for(std::chrono::milliseconds(200));
  }
}

void worker::take_part(const run_options& options, const run_targets& targets, run_result& committed) {
  const std::string group = settings_.target.prefix + "-workers";
  const std::string topic_name = raw_topic(input_prefix_);
  producer_.emplace(settings_, new_transactional_id(group), worker_transaction_timeout);
  has_connected_ = true;
  await_topic(topic_name, *targets.interrupt);
  note_library notes(settings_, dictionary_topic(input_prefix_));
  row_feed feed(settings_, topic_name, group);
  run_result result = committed;
  std::optional<run_parser> parser;
  std::uint64_t assignment = 0;
  auto last_busy = std::chrono::steady_clock::now();
  while (!result.failure && !result.output_closed) {
    committed.is_interrupted = targets.interrupt->is_raised();
    if (committed.is_interrupted) return;
    const std::span<const raw_run> runs = feed.next_round();
    const auto now = std::chrono::steady_clock::now();
    if (!runs.empty() || !feed.has_read_all()) last_busy = now;
    if (idle_limit_ && now - last_busy > *idle_limit_) return;
    if (runs.empty()) continue;

    if (std::exchange(assignment, feed.assignment()) != feed.assignment()) {
      parser.emplace(options, targets, result, notes, topic_name);
      keys_.forget();
    }
    const std::size_t written = parser->parse(runs);
    if (send_failure_) std::rethrow_exception(std::exchange(send_failure_, nullptr));
    if (written > 0) producer_->send_offsets(*offsets_after(runs.first(written), topic_name), feed.group());
    producer_->commit();
    committed = result;
  }
}

// A run that failed has no end, and none of it is sent.
void worker::write(std::string_view frames) {
  std::vector<outgoing> run;
  try {
    for (frame_reader reader(frames); !reader.at_end();) {
      switch (reader.kind()) {
        case frame_kind::message: run.push_back(reader.message()); break;
        case frame_kind::key_move: keys_.follow(reader); break;
        case frame_kind::position: reader.position(); break;
        case frame_kind::transaction_end:
          for (const outgoing& each : run) producer_->send(each);
          run.clear();
          break;
      }
    }
  } catch (const failure&) {
    send_failure_ = std::current_exception();
    throw;
  }
}

}  // namespace redoflow::kafka
